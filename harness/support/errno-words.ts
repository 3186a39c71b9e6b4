// Outside Node, a system error is mostly named by its number or its description, and not by its code.

/** Where the C library's words are not libuv's. */
const C_WORDS = {
  EEXIST: 'file exists',
  EIO: 'input/output error',
  EISDIR: 'is a directory',
  ELOOP: 'too many levels of symbolic links',
  ESTALE: 'stale file handle',
  ENOLCK: 'no locks available',
  EDQUOT: 'disk quota exceeded',
};

/** The codes of those that `text` describes, or numbers as Python and Rust do. */
export function findSpeltErrnos(text: string): string[] {
  // An import would slow every worker's start.
  const known = process.getBuiltinModule('node:util').getSystemErrorMap();
  const lower = text.toLowerCase();
  const numbered = [...lower.matchAll(/(?:\[errno|\(os error) (\d+)/g)].flatMap(
    ([, number]) => known.get(-Number(number))?.[0] ?? [],
  );
  // Within a sentence, as in "if no such process is running", they are only words.
  const parts = lower.split(/[:\](]/).map((part) => part.trim());
  const described = [...known.values(), ...Object.entries(C_WORDS)].filter(([, words]) =>
    parts.some((part) => part.startsWith(words)),
  );
  return [...new Set([...numbered, ...described.map(([code]) => code)])];
}
