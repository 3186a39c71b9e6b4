import { expect, test } from 'vitest';
import { longestCacheMs } from './mount-options.ts';

test.each([
  ['defaults', 60_000],
  ['actimeo=1', 1000],
  ['acdirmin=1,acdirmax=1', 60_000],
  ['actimeo=1,acregmax=9', 9000],
  ['acregmax=9,actimeo=1', 1000],
  ['noac,actimeo=5', 0],
])('with %s a cache may hide a change for %i ms', (options, ms) => {
  expect(longestCacheMs(options)).toBe(ms);
});
