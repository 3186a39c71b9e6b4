// What a contender's steps have entitled it to, by the judge's rules.
import { entitle, type Interval, isEntitled, type LeaseTerms } from '../../judge/entitlement.ts';
import {
  type ContenderState,
  isAsking,
  isBefore,
  isBeforeHeartbeat,
  isWaiting,
  type State,
  type Step,
  stepOf,
} from './state.ts';

export interface StandingTerms extends LeaseTerms {
  tokensRise?: boolean;
}

/** In a fresh folder a count is small. A larger token is a time, an inode or a draw, which schedules differ in. */
export function isBeyondCounting(token: number | undefined): boolean {
  return Math.abs(token ?? 0) >= 1e6;
}

function grantsAfter(
  before: readonly Interval[] = [],
  { claims }: Step,
  sinceMs: number,
  at: number,
  terms: LeaseTerms,
): readonly Interval[] {
  let grants = before;
  for (const claim of claims) {
    if (claim === 'refused' || claim === 'released' || claim === 'finished') continue;
    grants = entitle(grants, { claim, since: sinceMs, at }, terms).slice(-1);
  }
  return grants;
}

function findHighestToken({ contenders }: State): number {
  return contenders.reduce((most, one) => Math.max(most, one?.step.highestToken ?? most), Number.NEGATIVE_INFINITY);
}

/** `step` is the one that `who` takes from `state`. */
export function standingAfter(state: State, who: number, step: Step, terms: StandingTerms): ContenderState {
  const { timeMs: at } = state;
  const was = state.contenders[who];
  const before = stepOf(state, who);
  const asks = isBefore(before, 'acquire');
  const begins = asks || isBefore(before, 'renew') || isBeforeHeartbeat(before);
  const sinceMs = begins ? at : was?.sinceMs;
  const wakes = isWaiting(before) && at !== sinceMs;
  const wokeMs = begins ? undefined : wakes ? at : was?.wokeMs;
  const isGranted = step.outcome === 'acquired' || step.outcome === 'renewed';
  const goesOn = terms.expires && !isGranted && step.next.at !== 'begin' && !isBeforeHeartbeat(step);
  const hasHopes = terms.expires && step.holds && (wokeMs ?? was?.hopes) !== undefined;
  const endsWell = isBefore(step, 'acquire') && step.outcome !== 'refused' && step.outcome !== 'error';
  return {
    step,
    dead: false,
    hasStoodStill: asks || endsWell ? undefined : was?.hasStoodStill,
    sinceMs: goesOn ? sinceMs : undefined,
    wokeMs: goesOn ? wokeMs : undefined,
    grants: step.holds ? grantsAfter(was?.grants, step, sinceMs ?? at, at, terms) : undefined,
    hopes: hasHopes ? grantsAfter(was?.hopes, step, wokeMs ?? sinceMs ?? at, at, terms) : undefined,
    tokenToBeat: terms.tokensRise && isAsking(before) ? (asks ? findHighestToken(state) : was?.tokenToBeat) : undefined,
  };
}

export function standStill(one: ContenderState | undefined): ContenderState | undefined {
  return one && !one.dead && !isBefore(one.step, 'acquire') ? { ...one, hasStoodStill: true } : one;
}

export function countEntitled({ contenders, timeMs }: State): number {
  let leaders = 0;
  for (const one of contenders) if (one?.grants && isEntitled(one.grants, timeMs)) leaders++;
  return leaders;
}

/** Two hold, and would both be entitled but that a lease counts from before a wait. The judge calls that inconclusive. */
export function mayBothBeEntitled({ contenders, timeMs }: State): boolean {
  if (!contenders.some((one) => one?.hopes)) return false;
  return contenders.filter((one) => isEntitled(one?.hopes ?? one?.grants ?? [], timeMs)).length > 1;
}

/** Whether it has just been granted a token that cannot fence. */
export function hasStaleToken({ step, tokenToBeat }: ContenderState): boolean {
  if (tokenToBeat === undefined || !step.claims.includes('acquired')) return false;
  return step.token === undefined || (step.token <= tokenToBeat && !isBeyondCounting(step.token));
}
