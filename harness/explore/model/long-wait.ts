// A search wakes a waiter once a round. This is the one schedule in which it wakes again and again beside a live holder.
import type { Sightings } from '../../calls/sightings.ts';
import { formatDuration } from '../../support/duration.ts';
import { OLDEST_MS } from './ages.ts';
import { countMostTries } from './audit.ts';
import type { Rules } from './rules.ts';
import type { Teacher } from './search.ts';
import { EMPTY, isBefore, type Move, type State, stepOf, trailOf } from './state.ts';

const [HOLDER, WAITER] = [0, 1];

/** The holder stands still meanwhile, so the wait is no longer than it may: a pause, or else until its next renewal. */
function longestWaitMs({ terms, bounds }: Rules): number {
  return Math.min(
    bounds.pauses === 0 ? terms.renewMs : terms.agesInPauses ? OLDEST_MS : terms.pauseMs,
    terms.expires ? terms.leaseMs / 2 : Number.POSITIVE_INFINITY,
  );
}

function sleptMs(state: State): number {
  return trailOf(state).reduce((sum, one) => {
    const { next } = stepOf(one, WAITER);
    return (
      sum + (one.move.type === 'step' && one.move.who === WAITER && next.at === 'sleeping' ? (next.forMs ?? 0) : 0)
    );
  }, 0);
}

/** Undefined if the waiter never slept. */
export function describeWait(state: State): string | undefined {
  const { refusals } = stepOf(state, WAITER);
  return refusals > 1 ? `one wait of ${refusals} wake-ups and ${formatDuration(sleptMs(state))}` : undefined;
}

export function hasThrownRefusal(state: State): boolean {
  return stepOf(state, WAITER).mayBeTimeLimit === true;
}

/** Gives the state in which it ends. */
export function waitBesideHolder(rules: Rules, teacher: Teacher, sightings: Sightings): Promise<State> {
  const mostWakes = countMostTries(sightings.has('program'));
  const next = (state: State): Move[] => {
    const [holder, waiter] = [stepOf(state, HOLDER), stepOf(state, WAITER)];
    if (rules.findingIn(state)) return [];
    if (!holder.holds) return rules.canStep(state, HOLDER) ? [{ type: 'step', who: HOLDER }] : [];
    // One that gives up tries once more, in case it has tidied away the holder's lock.
    const hasTriedAgain = waiter.attempts > 1 && waiter.outcome !== undefined;
    const hasGivenUp = sightings.has('time limit') && waiter.outcome === 'refused';
    const hasEnded = waiter.id > 0 && isBefore(waiter, 'acquire') && !hasGivenUp;
    const isOver = waiter.holds || waiter.isCutShort || hasTriedAgain || hasEnded;
    const { next: stop } = waiter;
    const mayWake =
      stop.at !== 'sleeping' ||
      (stop.forMs !== undefined && waiter.refusals < mostWakes && sleptMs(state) <= longestWaitMs(rules));
    return !isOver && mayWake ? [{ type: 'step', who: WAITER }] : [];
  };
  return teacher.run(rules.model, EMPTY, { type: 'step', who: HOLDER }, { next });
}
