// A point in a schedule, as plain data. Nothing here runs a process.
import { type Action, type Claim, type StepResult, WAITS } from '../../calls/held-contender.ts';
import type { Interval } from '../../judge/entitlement.ts';
import type { Footprint } from './footprint.ts';

export const MAX_PROCS = 6;
/** Contenders are numbered from 0. The dead holder follows them, and then a newcomer for each host. */
export const DEAD_HOLDER = MAX_PROCS;
export const NEWCOMER = MAX_PROCS + 1;

/** What a search looks for. */
export type Flaw = 'multi-leader' | 'damaged' | 'wedged' | 'error';

/** How an acquire, renew or release came out. */
export type Outcome = Exclude<Claim, 'heartbeat'>;

export interface Bounds {
  procs: number;
  rounds: number;
  crashes: number;
  pauses: number;
}

export type Turn = { type: 'step' | 'skip'; who: number };
export type Move =
  | Turn
  | { type: 'kill'; who: number }
  | { type: 'pause'; ms: number }
  /** From here on only `subjects` move, to see whether any of them can still get the lock. */
  | { type: 'audit'; subjects: number[] }
  /** The invariant is asked, and the schedule ends. */
  | { type: 'inspect' };

/** One step of one process, after one set of causes. It stands for that step in every schedule that has them. */
export interface Step extends StepResult {
  id: number;
  /** The same for all steps whose processes have made the same calls with the same results. */
  life: number;
  outcome?: Outcome;
  /** Set if it changed something that others can see. */
  effect?: Footprint;
  /** Of the next step. */
  footprint: Footprint;
  /** It has got to the end of a hold, by this step or an earlier one. */
  hasWorked?: boolean;
  /** It has put a timer off until its next round. */
  owesTimer?: boolean;
  /** It has thrown, by this step or an earlier one. Only an acquire's throw is sure to leave it fit for another round. */
  hasThrown?: 'in acquire' | 'elsewhere';
  /** Of all its grants so far. */
  highestToken?: number;
  attempts: number;
  refusals: number;
  /** Counted within the current acquire, renew or release. */
  calls: number;
  /** The same, but for a waiter's, which count as refusals. */
  sleeps: number;
  /** It was stopped by a limit of ours rather than by a bound of the user's. */
  isCutShort?: boolean;
}

export interface ContenderState {
  /** The last that it took. */
  step: Step;
  dead: boolean;
  /** A pause has come in the middle of its latest round. Once that round is over, kept only if it ended in a refusal or a throw. */
  hasStoodStill?: boolean;
  /** When its acquire, renew or heartbeat began, while one is under way. Kept only for a lock that expires. */
  sinceMs?: number;
  /** When it last woke, while an acquire is under way. Kept only for a lock that expires. */
  wokeMs?: number;
  /** While it holds: its latest stretch of entitlement. */
  grants?: readonly Interval[];
  /** While it holds: the stretch that it would have if its lease counted from its last wake-up. */
  hopes?: readonly Interval[];
  /** Until its acquire has ended: the highest token granted before it began. Kept only if tokens are to rise. */
  tokenToBeat?: number;
}

export interface Audit {
  sinceMs: number;
  subjects: number[];
  /** How often each had been refused before. */
  refusals: number[];
  /** One of them has had the lock. */
  isWon?: boolean;
  /** One of them has read a clock, so a longer wait might help. */
  isTimed?: boolean;
  /** How many far longer waits have followed the wedge deadline, if any. */
  ageings?: number;
}

export interface State {
  /** By `who`. Empty for one that has not started. */
  contenders: (ContenderState | undefined)[];
  /** The steps so far that had an effect. */
  effects: Step[];
  timeMs: number;
  crashes: number;
  pauses: number;
  /** Only in plain enumeration, where a step's id stands for all that led to it: the last one's, and the moves since. */
  serial: string;
  audit?: Audit;
  /** What the invariant said. */
  inspection?: 'kept' | 'broken';
  parent?: State;
  move?: Move;
}

export const EMPTY: State = { contenders: [], effects: [], timeMs: 0, crashes: 0, pauses: 0, serial: '' };

const START: Step = {
  id: 0,
  life: 0,
  claims: [],
  holds: false,
  damaged: false,
  next: { at: 'begin', action: 'acquire' },
  footprint: { names: [] },
  attempts: 0,
  refusals: 0,
  calls: 0,
  sleeps: 0,
};

export function stepOf(state: State, who: number): Step {
  return state.contenders[who]?.step ?? START;
}

export function outcomeOf(claims: readonly Claim[]): Outcome | undefined {
  if (claims.includes('error')) return 'error';
  return claims.includes('finished') ? 'finished' : claims.findLast((claim) => claim !== 'heartbeat');
}

/** The states that lead to this one, each with the move that made it. */
export function trailOf(state: State): (State & { move: Move; parent: State })[] {
  const trail: State[] = [];
  for (let at = state; at.parent; at = at.parent) trail.push(at);
  return trail.reverse() as (State & { move: Move; parent: State })[];
}

export function isTurn(move: Move | undefined): move is Turn {
  return move?.type === 'step' || move?.type === 'skip';
}

/** Who took the last step, unless another move has come since. */
export function lastMover({ move }: State): number | undefined {
  return isTurn(move) ? move.who : undefined;
}

export function isBefore({ next }: Step, action: Action): boolean {
  return next.at === 'begin' && next.action === action;
}

/** Its next step fires a timer that has outlasted its round. */
export function isBeforeLateTimer({ next }: Step): boolean {
  return next.at === 'sleeping' && next.phase === 'idle';
}

/** Its next step is part of an acquire. */
export function isAsking(step: Step): boolean {
  return isBefore(step, 'acquire') || ('phase' in step.next && step.next.phase === 'acquire');
}

/** Its next step wakes a holder by the lock's own timer. */
export function isBeforeHeartbeat({ next }: Step): boolean {
  return next.at === 'sleeping' && next.phase === 'hold';
}

/** It is between rounds, and has left nothing undone. */
export function isAtRest(step: Step): boolean {
  return isBefore(step, 'acquire') && !step.owesTimer;
}

/** Its `acquire()` has found the lock taken, and sleeps. */
export function isWaiting({ next, outcome }: Step): boolean {
  return next.at === 'sleeping' && next.phase === 'acquire' && outcome === 'refused';
}

/** It sleeps in a kernel lock, with no time limit, and will never know for how long. */
export function isBlocked({ result, effect, next }: Step): boolean {
  if (result !== WAITS || effect || next.at !== 'sleeping') return false;
  // In these phases only a helper waits, and the program has gone on without it.
  return next.forMs === undefined && next.phase !== 'idle' && next.phase !== 'hold';
}

function keyOfStanding({ hasStoodStill, sinceMs, wokeMs, grants, hopes, tokenToBeat }: ContenderState): string {
  const usual = `${hasStoodStill ? ';' : ','}${sinceMs ?? ''},${grants?.[0]?.end ?? ''}`;
  return (wokeMs ?? hopes ?? tokenToBeat) === undefined
    ? usual
    : `${usual},${wokeMs},${hopes?.[0]?.end},${tokenToBeat}`;
}

/** Equal for two states that have the same future. */
export function keyOf({ contenders, timeMs, pauses, audit, inspection }: State): string {
  let key = audit ? `${timeMs},${pauses},${audit.sinceMs}/${audit.subjects}/${audit.refusals}` : `${timeMs},${pauses}`;
  for (const one of contenders) {
    key += one ? ` ${one.step.id}${one.dead ? 'x' : keyOfStanding(one)}` : ' ';
  }
  return inspection ? `${key}!` : key;
}
