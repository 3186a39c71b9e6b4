// What a traced lock and the worker's gate ask of each other.
import type { SightingKind } from '../../calls/sightings.ts';
import type { WorkerReport } from '../../history/events.ts';
import type { Seat } from '../node/stepping/protocol.ts';
import type { AnyLock } from '../program/parts.ts';
import type { ProgramClock } from '../syscall/clocks.ts';
import type { Failure, SystemCall } from '../syscall/system-call.ts';

export interface Sleep {
  forMs?: number;
  longestMs?: number;
  /** It may be woken by what another contender does. */
  watches?: boolean;
}

/** One contender's part in one schedule. */
export interface Stepping {
  /** Without it, time is real. */
  clock?: ProgramClock;
  quiet: readonly string[];
  hasCaches: boolean;
  reversesCalls: boolean;
  seat?: Seat;
  /** The schedule has ended. */
  isOver(): boolean;
  /** Blocks until the call is to be made, and then has `run` make it and give its result. */
  step(call: SystemCall, run: (failure?: Failure) => string): void;
  /** Blocks until it is to wake. False if it is to be left asleep. */
  sleep(sleep: Sleep): boolean;
  sight(kind: SightingKind, what?: string): void;
  report(report: WorkerReport): void;
}

/** Its acquire, renew and release block the worker, and call back into the gate. */
export interface TracedLock extends AnyLock {
  beginSchedule(stepping: Stepping): void;
  /** Offers to fire, each as a step, the timers that nothing is waiting for. */
  fireTimers(holds: boolean): void;
  /** Fires the timers that are too long for that, or only the `overdue` ones. */
  fireLongTimers(overdue: boolean): void;
  /** It still has a timer, or waits for a kernel lock. */
  mayActLater(): boolean;
  /** Nothing of it is running. */
  isGone(): boolean;
  /** kill -9 for all its processes, which are reaped when this returns. */
  killAll(): void;
}
