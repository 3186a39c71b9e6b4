// Having contenders try the lock, stop trying, and let go.
import { eventsOf } from '../history/events.ts';
import { now } from '../support/clock.ts';
import { formatDuration } from '../support/duration.ts';
import type { WaitOrder, WaitState } from '../worker/protocol.ts';
import type { Contender } from './contender.ts';
import { outage } from './faults.ts';
import { finishAndCheck } from './invariant.ts';
import { longHoldMs, type Setting } from './setting.ts';
import type { TrialContext } from './trial-context.ts';

/** One look could be no more than a step on the way to a grant. */
export const LOOKS_OF_A_REFUSAL = 2;
/** How many more deadlines a waiter is given to wake in. */
const DEADLINES_ASLEEP = 3;

export async function volley(context: TrialContext, contenders: readonly Contender[]): Promise<void> {
  const { setting, resources, recorder, waits } = context;
  const together = !setting.cold && contenders.length > 1;
  const givesWay = (together && (setting.givesWay || setting.site.pace.takesTurns)) || undefined;
  if (contenders.length > 1) recorder.record({ type: 'volley', givesWay });
  const { instant, learn } = together ? resources.barrier.schedule(contenders.length) : {};
  const answers = await waits.ask(contenders, 'acquire', (contender) =>
    contender.call('attempt', { at: instant && contender.host.clock.estimate(instant), givesWay }),
  );
  learn?.(answers.flatMap((answer) => answer?.earlyMs ?? []));
  waits.checkSpoiled();
}

export async function watch(
  { setting, waits }: TrialContext,
  contenders: readonly Contender[],
  phase: () => number,
): Promise<void> {
  const delays = new Map(contenders.map((contender) => [contender, phase() * setting.timing.watchMs]));
  await waits.ask(contenders, 'acquire', (contender) => {
    contender.watching = true;
    return contender.call('watch', { delayMs: delays.get(contender) ?? 0 });
  });
  waits.checkSpoiled();
}

export async function halt({ waits }: TrialContext, contenders: readonly Contender[]): Promise<void> {
  const watchers = contenders.filter((contender) => contender.watching && contender.alive);
  for (const watcher of watchers) watcher.watching = false;
  if (watchers.length > 0) await waits.ask(watchers, 'acquire', (watcher) => watcher.call('halt', {}));
}

export async function release({ recorder, waits }: TrialContext, contender: Contender): Promise<void> {
  recorder.record({ type: 'release-ordered', who: contender.who }, contender.host);
  await waits.ask([contender], 'release', () => contender.call('release', {}));
  waits.checkSpoiled();
}

async function isAnyWaiting({ waits }: TrialContext, rivals: readonly Contender[]): Promise<boolean> {
  const states = await waits.ask(rivals, 'acquire', (rival) => rival.call('observeWait', { looks: 0, patienceMs: 0 }));
  return states.some((state) => state !== 'over');
}

/**
 * A command may sleep before it looks at the lock. A rival gets twice as long as it took to have the lock at best. Where a
 * fault is meant to mislead it about a live holder, it gets far longer, since it may sleep before it judges that holder.
 */
function timeToDecide({ recorder, setting }: TrialContext): number {
  const faults = eventsOf(recorder, 'fault');
  const mayBeMisled = faults.length > 0 && !faults.some(({ startsGap }) => startsGap);
  const tookMs = eventsOf(recorder, 'acquired').reduce(
    (least, { t, since }) => Math.min(least, t - since),
    setting.timing.wedgeAfterMs,
  );
  return Math.max(Math.min(2 * tookMs, setting.timing.wedgeAfterMs), mayBeMisled ? longHoldMs(setting) : 0);
}

/** An `acquire()` that waits never returns a refusal, so the holder holds on until each rival is seen to be kept out. */
export async function awaitRefusals(context: TrialContext): Promise<void> {
  const { setting, recorder, waits, contenders } = context;
  const rivals = contenders.living.filter(({ holds }) => !holds);
  if (!setting.lock.info.blocking || recorder.spoiled || rivals.length === contenders.living.length) return;
  const patienceMs = setting.timing.wedgeAfterMs;
  const isLetIn = (): boolean => rivals.some(({ holds }) => holds);
  // So long a hold is our doing, and a rival's time limit may rightly run out in it.
  if (setting.holdsOn && (await isAnyWaiting(context, rivals)))
    await outage(context, async () => void (await waits.until(isLetIn, patienceMs)), undefined, true);
  const order = {
    looks: LOOKS_OF_A_REFUSAL,
    patienceMs: setting.holdsOn ? 0 : patienceMs,
    trustsQueued: true,
    leastMs: timeToDecide(context),
  };
  const observe = (some: readonly Contender[]): Promise<(WaitState | undefined)[]> =>
    waits.ask(some, 'acquire', (rival) => rival.call('observeWait', order), patienceMs);
  const states = await observe(rivals);
  // One that has given up may have tidied away the holder's lock, which only another try can show.
  const gaveUp = eventsOf(recorder, 'error').filter(({ mayBeTimeLimit }) => mayBeTimeLimit || setting.holdsOn);
  const quitter = rivals.find(
    ({ who, alive }, index) => alive && states[index] === 'over' && gaveUp.some((error) => error.who === who),
  );
  if (quitter && !recorder.spoiled && !isLetIn()) {
    await waits.ask([quitter], 'acquire', () => quitter.call('attempt', {}));
    await observe([quitter]);
  }
  if (!states.includes('not begun')) return;
  const message = `a rival had not yet looked at the lock after ${formatDuration(patienceMs)}; raise --wedge-after`;
  recorder.record({ type: 'inconclusive', message });
}

export function patienceAsleepMs({ timing }: Setting): number {
  return DEADLINES_ASLEEP * timing.wedgeAfterMs;
}

/** A lock that waits by itself keeps its own pace, so each is given the time to wake and look again. */
export async function observeWaits(
  { setting, waits }: TrialContext,
  contenders: readonly Contender[],
  order: Omit<WaitOrder, 'patienceMs'>,
  isEnough: (states: readonly WaitState[]) => boolean,
): Promise<WaitState[]> {
  const patienceMs = patienceAsleepMs(setting);
  const states: WaitState[] = [];
  for (const contender of contenders) {
    const observing = contender.call('observeWait', { ...order, patienceMs });
    observing.then((state) => states.push(state ?? 'asleep')).catch(() => {});
  }
  const isOver = (): boolean => isEnough(states) || states.length === contenders.length;
  for (const end = now() + patienceMs + setting.timing.hangMs; !isOver() && now() < end; ) {
    await waits.until(isOver, setting.timing.watchMs);
  }
  return contenders.map((_, index) => states[index] ?? 'asleep');
}

/** Nobody may release until nobody is trying, or a late attempt would win a lock that was only just freed. */
export async function dismiss(context: TrialContext): Promise<void> {
  const { setting, contenders } = context;
  const stuck = contenders.living.filter(({ heldAt, starting }) => heldAt || starting);
  if (stuck.length > 0) await Promise.all(stuck.map((contender) => contender.discard()));
  await halt(context, contenders.living);
  try {
    await awaitRefusals(context);
    if (setting.lock.exec?.invariant !== undefined && !context.runsOwnScripts) await finishAndCheck(context);
  } finally {
    await contenders.leave();
  }
}
