// The npm package proper-lockfile, unmodified: mkdir, and a heartbeat on the directory's modification time.
//
// Flaw in 4.1.2: takeover is stat, rmdir, mkdir. Two waiters see one stale lock, and the second removes the first's.
import { lock } from 'proper-lockfile';
import type { Context, Hold, Lock } from './support/contract.ts';
import { ignoring } from './support/errors.ts';

export default {
  name: 'proper-lockfile',
  description: 'The npm package, as you have it installed: mkdir with a heartbeat.',
  library: 'proper-lockfile',
  expires: true,
  minLeaseMs: 2000, // it raises a shorter `stale` without saying so

  async tryAcquire({ path, leaseMs, renewMs, lost }: Context): Promise<Hold | null> {
    const options = { stale: leaseMs, update: renewMs, realpath: false, onCompromised: lost };
    // ENOENT: a rival removed the new directory before the library had finished with it.
    const release = await lock(path, options).catch(ignoring('ELOCKED', 'ENOENT'));
    return release ? { release } : null;
  },
} satisfies Lock;
