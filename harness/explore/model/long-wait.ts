// A search wakes a waiter once a round. These are the few schedules in which it wakes again and again.
import type { Sightings } from '../../calls/sightings.ts';
import { formatDuration } from '../../support/duration.ts';
import { OLDEST_MS } from './ages.ts';
import { countMostTries } from './audit.ts';
import { roundOf } from './giving-up.ts';
import type { Rules } from './rules.ts';
import type { Teacher } from './search.ts';
import { EMPTY, isBefore, isWaiting, lastMover, type Move, type State, type Step, stepOf, trailOf } from './state.ts';

const HOLDER = 0;
export const WAITER = 1;
/** A waiter's clock runs a little ahead of the sum of its sleeps. */
const AMPLE = 1.1;

function halfLeaseMs({ terms }: Rules): number {
  return terms.expires ? terms.leaseMs / 2 : Number.POSITIVE_INFINITY;
}

/** The holder stands still meanwhile, so the wait is no longer than it may: a pause, or else until its next renewal. */
function longestWaitMs(rules: Rules): number {
  const { terms, bounds } = rules;
  return Math.min(
    bounds.pauses === 0 ? terms.renewMs : terms.agesInPauses ? OLDEST_MS : terms.pauseMs,
    halfLeaseMs(rules),
  );
}

function sleptMs(state: State, who: number): number {
  return trailOf(state).reduce((sum, one) => {
    const { next } = stepOf(one, who);
    return sum + (one.move.type === 'step' && one.move.who === who && next.at === 'sleeping' ? (next.forMs ?? 0) : 0);
  }, 0);
}

/** Undefined if the waiter never slept. */
export function describeWait(state: State): string | undefined {
  const { refusals } = stepOf(state, WAITER);
  return refusals > 1 ? `one wait of ${refusals} wake-ups and ${formatDuration(sleptMs(state, WAITER))}` : undefined;
}

export function hasThrownRefusal(state: State): boolean {
  return stepOf(state, WAITER).mayBeTimeLimit === true;
}

function isThrough({ holds, outcome }: Step): boolean {
  return holds || outcome === 'finished';
}

/** The next move of `who`, which waits on while all others stand still. None once it has got somewhere, or never will. */
function waitOn(state: State, who: number, rules: Rules, sightings: Sightings): Move[] {
  const waiter = stepOf(state, who);
  const isProgram = sightings.has('program');
  // One that gives up tries once more, in case it has tidied away a rival's lock. A command just ends when it gives up.
  const hasTriedAgain = waiter.attempts > 1 && waiter.outcome !== undefined;
  const hasGivenUp =
    waiter.outcome === 'refused' && (sightings.has('time limit') || (isProgram && waiter.refusals > 1));
  const hasEnded = waiter.id > 0 && isBefore(waiter, 'acquire') && !hasGivenUp;
  if (rules.findingIn(state) || isThrough(waiter) || waiter.isCutShort || hasTriedAgain || hasEnded) return [];
  const { next } = waiter;
  const mayWake = next.at !== 'sleeping' || (next.forMs !== undefined && waiter.refusals < countMostTries(isProgram));
  return mayWake ? [{ type: 'step', who }] : [];
}

/** Gives the state in which it ends. */
export function waitBesideHolder(rules: Rules, teacher: Teacher, sightings: Sightings): Promise<State> {
  const next = (state: State): Move[] => {
    if (!stepOf(state, HOLDER).holds)
      return !rules.findingIn(state) && rules.canStep(state, HOLDER) ? [{ type: 'step', who: HOLDER }] : [];
    const isTooLong = stepOf(state, WAITER).next.at === 'sleeping' && sleptMs(state, WAITER) > longestWaitMs(rules);
    return isTooLong ? [] : waitOn(state, WAITER, rules, sightings);
  };
  return teacher.run(rules.model, EMPTY, { type: 'step', who: HOLDER }, { next });
}

/** The same, for a lone wait. */
export async function waitToEnd(wait: State, rules: Rules, teacher: Teacher, sightings: Sightings): Promise<State> {
  const next = (state: State): Move[] => waitOn(state, lastMover(wait) as number, rules, sightings);
  const [first] = next(wait);
  return first ? teacher.run(rules.model, wait, first, { next }) : wait;
}

/** The state on the way to `end` in which `who` ended its wait without the lock, if no search would get that far. */
export function findGivingUp(end: State, who: number, rules: Rules): State | undefined {
  const state = trailOf(end).find((one) => lastMover(one) === who && isBefore(stepOf(one, who), 'acquire'));
  const isNew = state && stepOf(state, who).refusals > rules.wakes && !rules.findingIn(state);
  return isNew && sleptMs(state, who) <= halfLeaseMs(rules) ? state : undefined;
}

/** Where `who` begins the last but one of its sleeps on the way to `end`: after the last it may give up without a try. */
export function findLastSleeps(end: State, who: number): State | undefined {
  return trailOf(end)
    .filter((one) => lastMover(one) === who && isWaiting(stepOf(one, who)))
    .slice(-2)[0];
}

/** A command may also exit 0 because it has given up. */
function hasGotSomewhere(wait: State, end: State, who: number): boolean {
  const hasActed = end.effects.slice(wait.effects.length).some(({ effect }) => !effect?.writesLives);
  return stepOf(end, who).holds || (isThrough(stepOf(end, who)) && hasActed);
}

/**
 * The refusals after which a lone waiter had got through by `end`, or 0. Those that only passed the time
 * do not count, since pauses stand for them: so it waits once more, with all of that time before each try.
 */
export async function countWakesNeeded(
  wait: State,
  end: State,
  rules: Rules,
  teacher: Teacher,
  sightings: Sightings,
): Promise<number> {
  const who = lastMover(wait) as number;
  if (!hasGotSomewhere(wait, end, who)) return 0;
  const pause = { type: 'pause', ms: Math.ceil(AMPLE * sleptMs(end, who)) } as const;
  const nextAfterPause = (state: State): Move[] =>
    waitOn(state, who, rules, sightings).flatMap((move) => (isWaiting(stepOf(state, who)) ? [pause, move] : move));
  const start = roundOf(wait)[0]?.parent as State;
  const rested = pause.ms > 0 ? await teacher.run(rules.model, start, pause, { next: nextAfterPause }) : end;
  const shortest = isThrough(stepOf(rested, who)) ? rested : end;
  const { refusals } = stepOf(shortest, who);
  // To the model only pauses use up a lease.
  if (refusals <= rules.wakes || sleptMs(shortest, who) <= halfLeaseMs(rules)) return refusals;
  sightings.add({ kind: 'counted lease' });
  return 0;
}
