// Whether a lock runs on the hosts at all. The races show that its calls are atomic, not that the system has the rest.
import type { Site } from '../hosts/host.ts';
import type { LockEntry } from '../run/lock-under-test.ts';
import { drive, LockFailed } from './drive.ts';
import type { UnusableLockFinding } from './findings.ts';
import type { Prober } from './prober.ts';

/** Each prober takes and releases the lock in a folder of its own, where no stale view can refuse it. */
export async function findUnusable(
  { name, module }: LockEntry,
  site: Site,
  probers: readonly Prober[],
): Promise<UnusableLockFinding[]> {
  for (const [index, prober] of probers.entries()) {
    const dir = `alone-${name}-${index}`;
    await site.makeDir(dir);
    await prober.join(module, dir);
    try {
      if (!(await drive(prober, 'attempt'))) throw new LockFailed('the free lock was refused');
      await drive(prober, 'release');
    } catch (error) {
      if (!(error instanceof LockFailed)) throw error;
      return [{ name, result: error.result, detail: `on ${prober.host.name}, ${error.message}` }];
    }
  }
  return [];
}
