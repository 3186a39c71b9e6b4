// A contender that stops before each call. A crash point is some steps and a kill, a failed call is one decision, and a
// search chooses who steps.
import type { Phase } from '../history/events.ts';
import type { Call } from './call.ts';

/** `check` and `write` are the two halves of an update of the protected resource. */
export type Action = 'acquire' | 'renew' | 'release' | 'check' | 'write';

export type Stop =
  /** Before the `index`th call of its phase, counted from 1. */
  | { at: 'call'; thread: number; call: Call; phase: Phase; index: number }
  /** `lingers`: it has held, and still has a timer that was not fired, which may yet free the lock. */
  | { at: 'begin'; action: Action; lingers?: boolean }
  /**
   * It does nothing until a timer fires or, with `watches`, until a file changes. `forMs` is the length of the timer
   * that is due first, and `longestMs` that of the longest.
   */
  | { at: 'sleeping'; phase: Phase; forMs?: number; longestMs?: number; watches?: boolean }
  /** Just after a call, as a decision asked. */
  | { at: 'returned' };

export type Decision =
  | { do: 'run'; thenStop?: boolean }
  /** With `afterEffect` the call is made, and only its result is replaced. */
  | { do: 'fail'; errno: string; afterEffect: boolean; thenStop?: boolean }
  /** Leaves out the update of the resource. */
  | { do: 'skip' };

/** What a step did to the contender's standing. A `heartbeat` is a renewal that was only seen in its calls. A command
 * that has no hold has `finished` when it exits 0. */
export type Claim = 'acquired' | 'finished' | 'refused' | 'renewed' | 'heartbeat' | 'lost' | 'released' | 'error';

export interface StepResult {
  /** Of a call: `ok`, `empty` or an errno; under the tracer also `waits` and `existing`. */
  result?: string;
  /** In the order in which it made them. */
  claims: Claim[];
  holds: boolean;
  /** Of the grant, if it has just acquired. */
  token?: number;
  /** The resource shows damage. */
  damaged: boolean;
  /** It threw in the words of a time limit, but before it had slept or at its first refusal. */
  mayBeTimeLimit?: boolean;
  /** Nothing caught its error. */
  uncaught?: boolean;
  /** It read a clock; or a file's times, and perhaps a clock too. */
  timed?: 'clock' | 'files';
  /** How far its own sleeps moved a virtual clock. */
  sleptMs?: number;
  /** Where the thread stands now. */
  next: Stop;
}

export interface HeldContender {
  /** One for each thread that stands still. */
  readonly stops: readonly Stop[];
  /** Resolves once some thread stands still. */
  stopped(): Promise<void>;
  /** Resolves when the thread has stopped again. */
  step(thread: number, decision: Decision): Promise<StepResult>;
  /** As many steps, for the cost of one round trip. With `runsOn` it then runs on for as long as `isUnderWay`. */
  steps(thread: number, decisions: readonly Decision[], runsOn?: boolean): Promise<StepResult[]>;
  /** Only under a virtual clock. */
  advanceClock(ms: number): Promise<void>;
  /** It is held no more. */
  resume(): void;
  /** A real kill -9. Resolves once it is reaped. */
  kill(label?: string): Promise<void>;
}

/** The result of a call that would have blocked on a kernel lock. */
export const WAITS = 'waits';

export const RUN: Decision = { do: 'run' };

const MAX_RUN_ON = 64;

/** Whether a contender that has run on for `steps` steps is still in the middle of its round, and awake. */
export function isUnderWay(stop: Stop, steps: number): boolean {
  return steps < MAX_RUN_ON && (stop.at === 'call' || (stop.at === 'begin' && stop.action !== 'acquire'));
}

/** Lets it make every call before the first for which `isWanted` is true. Never resolves if that call is not made. */
export async function runUpTo(
  contender: HeldContender,
  isWanted: (stop: Stop & { at: 'call' }) => boolean,
): Promise<Stop & { at: 'call' }> {
  await contender.stopped();
  for (let stop = contender.stops[0] as Stop; ; ) {
    if (stop.at === 'call' && isWanted(stop)) return stop;
    ({ next: stop } = await contender.step(stop.at === 'call' ? stop.thread : 0, RUN));
  }
}
