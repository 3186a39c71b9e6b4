// A library may make other calls the first time that a process uses it. After a warm-up, all workers make the same.
import { mkdirSync } from 'node:fs';
import type { Context, Lock } from '../../../../locks/support/contract.ts';
import { now } from '../../../support/clock.ts';
import { removeTree } from '../../../support/remove-tree.ts';
import { ownTimers } from '../../leftovers.ts';
import type { Session } from '../../session.ts';
import { expectFolder, forgetFolderUse } from '../intercept/first-folder.ts';
import { isBusyElsewhere } from './escapes.ts';
import { HeldTimers, MAX_TIMER_MS } from './held-timers.ts';
import { setWarmingUp, sight } from './sight.ts';

const warmed = new WeakSet<Lock>();

function isAwaitingOthers(): boolean {
  return process.getActiveResourcesInfo().some((kind) => /^(ProcessWrap|MessagePort|TCP|Connect)/.test(kind));
}

/** Waits until `work` is over and no call is under way. The lock's sleeps are cut short, unless they may be time limits. */
async function hurry(work: () => unknown, timers: HeldTimers): Promise<void> {
  let isOver = false;
  const end = (): void => void (isOver = true);
  // What it throws it will throw again in the schedule, where that is recorded.
  Promise.resolve().then(work).then(end, end);
  for (;;) {
    await new Promise((done) => ownTimers.setTimeout(done, 1));
    if (isBusyElsewhere()) continue;
    if (isOver) return;
    const [timer] = timers.list();
    const isDue = timer && (timer.dueMs <= now() || (timer.delayMs <= MAX_TIMER_MS && !isAwaitingOthers()));
    if (isDue) await hurry(() => timer.fire(), timers);
  }
}

async function holdOnce(lock: Lock, context: Context): Promise<void> {
  const timers = new HeldTimers(now);
  await hurry(async () => (await (lock.tryAcquire ?? lock.acquire)?.call(lock, context))?.release(), timers);
  for (const timer of timers.eachOnce(true)) await hurry(() => timer.delayMs > MAX_TIMER_MS || timer.fire(), timers);
  // It belongs to the module and not to a hold, so no schedule would start it again.
  if (timers.list().some(({ delayMs }) => delayMs <= MAX_TIMER_MS)) sight('timer');
  timers.stop();
}

export async function warmUp({ lock, context }: Session): Promise<void> {
  if (warmed.has(lock)) return;
  warmed.add(lock);
  const dir = `${context.dir}-${context.id}`;
  const step = <T>(_: string, call: () => T): T => call();
  const quiet = { step, lost: (): void => {}, queued: (): void => {} };
  mkdirSync(dir);
  expectFolder(dir);
  setWarmingUp(true);
  await holdOnce(lock, { ...context, ...quiet, dir, path: `${dir}/lock` });
  setWarmingUp(false);
  removeTree(dir);
  forgetFolderUse();
}
