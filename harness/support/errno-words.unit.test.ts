import { expect, test } from 'vitest';
import { findSpeltErrnos } from './errno-words.ts';

test.each([
  ["could not acquire lock: [Errno 2] No such file or directory: 'lock'", ['ENOENT']],
  ['Keine Berechtigung (os error 13)', ['EACCES']],
  ["mkdir: cannot create directory 'lock': File exists", ['EEXIST']],
  ['flock lock: resource temporarily unavailable', ['EAGAIN']],
  ['Timed out. If no such process is running, remove it.', []],
  ['gave up after 2 tries', []],
])('"%s" names %j', (text, codes) => {
  expect(findSpeltErrnos(text)).toEqual(codes);
});
