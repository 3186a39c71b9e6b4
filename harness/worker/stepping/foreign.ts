// What somebody else's lock needs before and after a schedule.
import { subscribe } from 'node:diagnostics_channel';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Lock } from '../../../locks/support/contract.ts';
import { hasStartedChild } from '../intercept/children.ts';
import type { Session } from '../session.ts';
import type { Parting } from './protocol.ts';

const warmed = new WeakSet<Lock>();
let connected = false;
const hasProc = process.platform === 'linux' && existsSync('/proc/self/stat');
const loaded = createRequire(process.execPath).cache;

/** A library may make other calls the first time that a process uses it. After this, all workers make the same. */
export async function warmUp({ lock, context }: Session): Promise<void> {
  if (warmed.has(lock)) return;
  warmed.add(lock);
  subscribe('net.client.socket', () => (connected = true));
  const dir = `${context.dir}-${context.id}`;
  const step = <T>(_: string, call: () => T): T => call();
  const quiet = { step, lost: (): void => {}, queued: (): void => {} };
  mkdirSync(dir);
  try {
    const hold = await (lock.tryAcquire ?? lock.acquire)?.call(lock, {
      ...context,
      ...quiet,
      dir,
      path: `${dir}/lock`,
    });
    await hold?.release();
  } catch {
    // It will fail again in the schedule, where that is recorded.
  }
  rmSync(dir, { recursive: true, force: true });
}

/** The page faults of children that have been waited for: any at all mean that there was one. */
function hasHadChild(): boolean {
  if (hasStartedChild() || process.getActiveResourcesInfo().includes('ProcessWrap')) return true;
  const stat = hasProc ? readFileSync('/proc/self/stat', 'latin1') : '';
  return Number(stat.slice(stat.lastIndexOf(')') + 2).split(' ')[8] ?? 0) > 0;
}

export function findHiddenCalls(): Parting['hidden'] {
  if (connected) return 'network';
  if (hasHadChild()) return 'child';
  return Object.keys(loaded).some((file) => file.endsWith('.node')) ? 'addon' : undefined;
}
