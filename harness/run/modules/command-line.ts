// The text of --locks, in which a `cmd:` item has words and quotes. Nothing is expanded, and no shell sees it.
import { UsageError } from '../../support/errors.ts';

export const COMMAND_PREFIX = /^cmd:/i;

/** A quoted run, an escaped character or a plain character. */
const PIECE = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^'"\\])/gsy;

function scan(text: string, stopAtComma: boolean): RegExpExecArray[] {
  const pieces = [...text.matchAll(PIECE)];
  const comma = stopAtComma ? pieces.findIndex(([whole]) => whole === ',') : -1;
  if (comma >= 0) return pieces.slice(0, comma);
  if (pieces.map(([whole]) => whole).join('') === text) return pieces;
  throw new UsageError(`--locks has an unfinished quote or backslash in: ${text}`);
}

/** Splits at commas, except those that a command quotes, and drops repeats. */
export function splitLocks(list: string): string[] {
  const items: string[] = [];
  for (let at = 0; at <= list.length; ) {
    const rest = list.slice(at);
    const pieces = COMMAND_PREFIX.test(rest.trimStart()) ? scan(rest, true) : undefined;
    const item = pieces?.map(([whole]) => whole).join('') ?? rest.split(',')[0] ?? '';
    if (item.trim() === '') throw new UsageError(`--locks has an empty item in "${list}"`);
    items.push(item.trim());
    at += item.length + 1;
  }
  return [...new Set(items)];
}

/** The words of a command, quoted as in a POSIX shell. The packages for this expand `$'…'` or keep `\$` in quotes. */
export function splitWords(command: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (const [, single, double, escaped, plain] of scan(`${command} `, false)) {
    if (plain === undefined || /\S/.test(plain)) {
      word = (word ?? '') + (single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped ?? plain);
    } else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return words;
}
