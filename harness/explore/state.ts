// A point in a schedule, as plain data. Nothing here runs a process.
import type { NextStep } from '../worker/stepping/protocol.ts';
import type { Footprint } from './footprint.ts';
import type { TraceStep } from './trace.ts';

export const MAX_PROCS = 6;
/** Contenders are numbered from 0. The dead holder follows them, and then a newcomer for each host. */
export const DEAD_HOLDER = MAX_PROCS;
export const NEWCOMER = MAX_PROCS + 1;

export type StepOutcome = (TraceStep & { type: 'call' })['outcome'];

export interface Bounds {
  procs: number;
  rounds: number;
  crashes: number;
  pauses: number;
}

export type Turn = { type: 'step' | 'skip'; who: number };
export type Move = Turn | { type: 'kill'; who: number } | { type: 'pause'; ms: number };

/** What a real process did when it was let go for one step. */
export interface Observation {
  result?: string;
  outcome?: StepOutcome;
  holds: boolean;
  /** The resource shows damage. */
  damaged: boolean;
  timed: boolean;
  next: NextStep;
}

/** One step of one process, after one set of causes. It stands for that step in every schedule that has them. */
export interface Step extends Observation {
  id: number;
  /** Set if it changed something that others can see. */
  effect?: Footprint;
  /** Of the next step. */
  footprint: Footprint;
  attempts: number;
  refusals: number;
  /** Counted within the current acquire, renew or release. */
  calls: number;
  sleeps: number;
}

export interface Seat {
  /** The last that it took. */
  step: Step;
  dead: boolean;
  /** When its acquire or renew began, while one is under way. Kept only for a lock that expires. */
  sinceMs?: number;
  /** When its current lease began. */
  grantedMs?: number;
}

export interface State {
  /** By `who`. Empty for one that has not started. */
  seats: (Seat | undefined)[];
  /** The steps so far that had an effect. */
  effects: Step[];
  timeMs: number;
  crashes: number;
  pauses: number;
  /** Differs for every two sequences of moves. Kept only for plain enumeration. */
  serial: string;
  /** When the first newcomer arrived. */
  auditMs?: number;
  parent?: State;
  move?: Move;
}

export const EMPTY: State = { seats: [], effects: [], timeMs: 0, crashes: 0, pauses: 0, serial: '' };

/** The states that lead to this one, each with the move that made it. */
export function trailOf(state: State): (State & { move: Move; parent: State })[] {
  const trail: State[] = [];
  for (let at = state; at.parent; at = at.parent) trail.push(at);
  return trail.reverse() as (State & { move: Move; parent: State })[];
}

/** Who took the last step, unless a kill or a pause has come since. */
export function lastMover({ move }: State): number | undefined {
  return move?.type === 'step' || move?.type === 'skip' ? move.who : undefined;
}

export function isBefore({ next }: Step, name: string): boolean {
  return next.kind === 'begin' && next.name === name;
}

/** Equal for two states that have the same future. */
export function keyOf({ seats, timeMs, pauses, auditMs }: State): string {
  let key = `${timeMs},${pauses},${auditMs ?? ''}`;
  for (const seat of seats) {
    key += seat ? ` ${seat.step.id}${seat.dead ? 'x' : `,${seat.sinceMs ?? ''},${seat.grantedMs ?? ''}`}` : ' ';
  }
  return key;
}
