import { expect, test } from 'vitest';
import { splitWords } from './command-line.ts';

// Saved commands depend on each of these.
test.each([
  ['a $HOME ~ * #b c;d', ['a', '$HOME', '~', '*', '#b', 'c;d']],
  ['sh -c "echo \\$X \\`"', ['sh', '-c', 'echo $X `']],
  ["grep a$'b'", ['grep', 'a$b']],
  ["a '' ''b ''", ['a', '', 'b', '']],
  [String.raw`'a\' 'b\\'"c"`, ['a\\', 'b\\\\c']],
])('%s is split, and nothing is expanded', (command, words) => {
  expect(splitWords(command)).toEqual(words);
});

test.each(["a 'b", 'a "b\\"'])('%s is refused', (command) => {
  expect(() => splitWords(command)).toThrow(/^--locks has an unfinished quote.*$/);
});
