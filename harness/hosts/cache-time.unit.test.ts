import { expect, test } from 'vitest';
import { cacheTimeMs } from './cache-time.ts';

test.each([
  ['ext4', 'rw', 0],
  ['nfs4', 'rw,vers=4.2', 60_000],
  ['nfs', 'rw,acregmin=1,acregmax=1,acdirmin=1,acdirmax=2', 2000],
  ['nfs4', 'rw,acregmax=600', 600_000],
  ['cifs', 'rw', 5000],
])('the caches of %s with %s are allowed %d ms', (fsType, mountOptions, ms) => {
  expect(cacheTimeMs({ fsType, mountOptions })).toBe(ms);
});
