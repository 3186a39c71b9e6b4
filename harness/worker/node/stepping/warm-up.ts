// A library may make other calls the first time that a process uses it. After a warm-up, all workers make the same.
import { mkdirSync } from 'node:fs';
import type { Context, Lock } from '../../../../locks/support/contract.ts';
import { now } from '../../../support/clock.ts';
import { removeTree } from '../../../support/remove-tree.ts';
import { createContext } from '../../context.ts';
import { ownTimers } from '../../leftovers.ts';
import type { Session } from '../../session.ts';
import { expectFolder, forgetFolderUse } from '../intercept/first-folder.ts';
import { isBusyElsewhere } from './escapes.ts';
import { HeldTimers } from './held-timers.ts';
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
    const isDue = timer && (timer.dueMs <= now() || (!timer.isLong && !isAwaitingOthers()));
    if (isDue) await hurry(() => timer.fire(), timers);
  }
}

/** A whole contender's life, as a trial would give it. */
async function holdOnce(lock: Lock, context: Context, leave: () => void): Promise<void> {
  const timers = new HeldTimers(now);
  await hurry(async () => {
    await lock.connect?.(context);
    await (await (lock.tryAcquire ?? lock.acquire)?.call(lock, context))?.release();
  }, timers);
  await hurry(leave, timers);
  for (const timer of timers.eachOnce(true)) await hurry(() => timer.isLong || timer.fire(), timers);
  // It belongs to the module and not to a hold, so no schedule would start it again.
  if (timers.list().some(({ isLong }) => !isLong)) sight('timer');
  timers.stop();
}

export async function warmUp({ lock, context, terms }: Session): Promise<void> {
  if (warmed.has(lock)) return;
  warmed.add(lock);
  const dir = `${context.dir}-${context.id}`;
  const ending = new AbortController();
  const quiet = { lost: (): void => {}, queued: (): void => {} };
  // A module may keep what it knows of a folder under the id.
  const own = createContext(terms, dir, `${context.id}w`, () => ending.signal, quiet);
  mkdirSync(dir);
  expectFolder(dir);
  setWarmingUp(true);
  await holdOnce(lock, own, () => ending.abort());
  setWarmingUp(false);
  removeTree(dir);
  forgetFolderUse();
}
