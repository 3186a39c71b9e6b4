/** A command as it would be typed into a POSIX shell. The shells of ssh hosts and of the guest rely on this quoting. */
export function quoteCommand(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}
