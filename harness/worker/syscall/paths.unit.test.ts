import { expect, test } from 'vitest';
import { findDetour } from './paths.ts';

test.each([
  ['lock', '/t/lock', '/t/lock', undefined],
  ['sub/lock', '/t/sub/lock', '/t/sub/lock', undefined],
  ['/t/../t/lock', '/t/../t/lock', '/t/lock', undefined],
  ['/t/sub/../lock', '/t/sub/../lock', '/t/lock', 'climb'],
  ['..', '/t/sub/..', '/t', 'climb'],
  ['lock', '/t/sub/lock', '/t/sub/lock', 'relative path'],
  ['/dev/fd/7/lock', '/proc/9/fd/7/lock', '/t/sub/lock', 'relative path'],
])('the detour of %s, spelt %s, to %s is %s', (given, spelt, resolved, detour) => {
  expect(findDetour(given, spelt, resolved, '/t')).toBe(detour);
});
