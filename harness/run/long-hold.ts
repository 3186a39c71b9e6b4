// Keeping a holder in place until a fault has had its chance with those who want the lock.
import { now } from '../support/clock.ts';
import { formatDuration } from '../support/duration.ts';
import type { WaitState } from '../worker/protocol.ts';
import { halt, LOOKS_OF_A_REFUSAL, observeWaits, patienceAsleepMs, watch } from './attempts.ts';
import type { Contender } from './contender.ts';
import { outage } from './faults.ts';
import { mayHaveThreshold } from './lock-under-test.ts';
import type { TrialContext } from './trial-context.ts';

/** The rest is for the release. */
const USABLE_PART_OF_LEASE = 0.75;
/** A lease's deadline grows with it, and may be minutes. */
const MAX_LEASED_HOLD_MS = 5000;

/** It has not been seen to be renewed, and a rival may soon rightly take it. */
function isLeaseEnding({ setting, recorder }: TrialContext): boolean {
  const last = recorder.events.findLast((event) => event.type === 'acquired' || event.type === 'renewed');
  if (!setting.lock.info.expires || !last) return false;
  return recorder.time - last.since > USABLE_PART_OF_LEASE * setting.timing.leaseMs;
}

/** With `withinLease`, their looks count only while the holder is entitled. */
export async function awaitLooks(
  context: TrialContext,
  waiters: readonly Contender[],
  withinLease: boolean,
): Promise<void> {
  const { setting, waits } = context;
  const isLetIn = (): boolean => waiters.some(({ holds }) => holds);
  if (!setting.lock.info.blocking || isLetIn()) return;
  const hasTried = (states: readonly WaitState[]): boolean =>
    isLetIn() || states.some((state) => state !== 'asleep' && state !== 'not begun');
  const isTooLate = (): boolean => withinLease && isLeaseEnding(context);
  // A watcher's own timer would pass for one of the lock's.
  const watchers = waiters.filter(({ watching }) => watching);
  await halt(context, watchers);
  // Of a program, `trustsQueued` would take any sleep for a place in line.
  const order = { looks: LOOKS_OF_A_REFUSAL, trustsQueued: !setting.lock.external, maySleepLong: true };
  const states = await observeWaits(context, waiters, order, (seen) => hasTried(seen) || isTooLate());
  if (hasTried(states)) return watch(context, watchers, () => 0);
  const why = isTooLate()
    ? 'until the end of a lease that was not seen to be renewed; give it a longer lease'
    : `and ${formatDuration(patienceAsleepMs(setting))} more; raise --wedge-after`;
  waits.giveUp('inconclusive', `the waiters slept through the fault, ${why}`);
}

/** A lock that is misled may still spare a holder that is young, or until it has seemed dead for a while. */
export async function holdOut(context: TrialContext, rivals: readonly Contender[]): Promise<void> {
  const { setting, waits, contenders } = context;
  const { wedgeAfterMs, watchMs } = setting.timing;
  const { blocking, expires } = setting.lock.info;
  const holder = contenders.living.find(({ holds }) => holds);
  const isOver = (): boolean => !holder?.holds || rivals.some(({ holds }) => holds) || isLeaseEnding(context);
  if (!mayHaveThreshold(setting.lock) || isOver()) return;
  const keepTrying = async (): Promise<void> => {
    const end = now() + Math.min(wedgeAfterMs, expires ? MAX_LEASED_HOLD_MS : wedgeAfterMs);
    await watch(context, rivals, () => 0);
    while (now() < end && !isOver()) await waits.until(isOver, watchMs);
    await halt(context, rivals);
  };
  // So long a hold is our doing, and a waiter's time limit may rightly run out in it.
  await (blocking && !setting.lock.exec ? outage(context, keepTrying, rivals) : keepTrying());
}
