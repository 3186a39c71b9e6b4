// Keeping a holder in place until a fault has had its chance with those who want the lock.
import { eventsOf } from '../history/events.ts';
import { now } from '../support/clock.ts';
import { formatDuration } from '../support/duration.ts';
import type { WaitState } from '../worker/protocol.ts';
import { halt, LOOKS_OF_A_REFUSAL, observeWaits, patienceAsleepMs, watch } from './attempts.ts';
import type { Contender } from './contender.ts';
import { mayHaveThreshold } from './lock-under-test.ts';
import type { TrialContext } from './trial-context.ts';

/** Of a lease. A careful lock gives up on one that is half gone, unless it has been seen to renew in time. */
const USABLE = { atMost: 0.75, unrenewed: 0.4 };
/** A lease's deadline grows with it, and may be minutes. */
const MAX_LEASED_HOLD_MS = 5000;
const POLL_MS = 20;

function isPast({ setting, recorder }: TrialContext, partOfLease: number): boolean {
  const last = recorder.events.findLast((event) => event.type === 'acquired' || event.type === 'renewed');
  if (!setting.lock.info.expires || !last) return false;
  return recorder.time - last.since > partOfLease * setting.timing.leaseMs;
}

/** The holder's lock is not known to run out. */
function isLasting({ setting, recorder }: TrialContext): boolean {
  return !setting.lock.info.expires || eventsOf(recorder, 'renewed').length > 0;
}

/** Its holder may soon give it up, or a rival rightly take it. */
export function isLeaseEnding(context: TrialContext): boolean {
  return isPast(context, isLasting(context) ? USABLE.atMost : USABLE.unrenewed);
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
  const isTooLate = (): boolean => withinLease && isPast(context, USABLE.atMost);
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

/**
 * A lock that is misled may still spare a holder that is young, or until it has seemed dead for a while. Says whether
 * the holder lost a lock that should have lasted. With `spares`, the judge holds that against the lock.
 */
export async function holdOut(context: TrialContext, rivals: readonly Contender[], spares: boolean): Promise<boolean> {
  const { setting, waits, contenders, recorder } = context;
  const { wedgeAfterMs } = setting.timing;
  const holder = contenders.living.find(({ holds }) => holds);
  const isOver = (): boolean => !holder?.holds || rivals.some(({ holds }) => holds) || isLeaseEnding(context);
  if (!holder || !mayHaveThreshold(setting.lock) || isOver()) return false;
  const end = now() + (setting.lock.info.expires ? Math.min(wedgeAfterMs, MAX_LEASED_HOLD_MS) : wedgeAfterMs);
  const waitUntil = async (condition: () => boolean): Promise<void> => {
    while (now() < end && !condition()) await waits.until(condition, POLL_MS);
  };
  await watch(context, rivals, () => 0);
  await waitUntil(() => isOver() || isLasting(context));
  if (spares && !isOver()) recorder.record({ type: 'spared', who: holder.who }, holder.host);
  await waitUntil(isOver);
  await halt(context, rivals);
  return !holder.holds && isLasting(context);
}
