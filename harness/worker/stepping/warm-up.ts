import { mkdirSync, rmSync } from 'node:fs';
import type { Lock } from '../../../locks/support/contract.ts';
import type { Session } from '../session.ts';
import { setWarmingUp } from './sight.ts';

const warmed = new WeakSet<Lock>();

/** A library may make other calls the first time that a process uses it. After this, all workers make the same. */
export async function warmUp({ lock, context }: Session): Promise<void> {
  if (warmed.has(lock)) return;
  warmed.add(lock);
  const dir = `${context.dir}-${context.id}`;
  const step = <T>(_: string, call: () => T): T => call();
  const quiet = { step, lost: (): void => {}, queued: (): void => {} };
  mkdirSync(dir);
  setWarmingUp(true);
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
  setWarmingUp(false);
  rmSync(dir, { recursive: true, force: true });
}
