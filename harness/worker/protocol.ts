// What the runner and a worker say to each other: JSON, a list of requests or messages a line.
import type { HostIdentity } from '../../locks/support/contract.ts';
import type { WorkerReport } from '../history/events.ts';

/** The worker reads commands here, without blocking. Standard output is left to the lock. */
export const COMMAND_FD = 3;
/** The worker writes messages here, blocking, so that kill -9 loses none; and reads here while it is held at a call. */
export const REPORT_FD = 4;

/** Set in the environment of a worker whose machine is to sleep. */
export const SLEEPS = 'LOCKRACE_SLEEPS';
/** In the environment of a worker whose wall clock is wrong from its start: by how many milliseconds. */
export const CLOCK_OFFSET = 'LOCKRACE_CLOCK_OFFSET_MS';
/** Set in the environment of a worker whose lock's program is to start in the worker's own working folder. */
export const MOVED = 'LOCKRACE_MOVED';

/** What the runner needs to know of a lock module. */
export interface LockInfo {
  name: string;
  description?: string;
  library?: string;
  version?: string;
  expires: boolean;
  reentrant?: boolean;
  tokensRise?: boolean;
  minLeaseMs?: number;
  clockTicksMs?: Record<string, number>;
  knownOptions?: Record<string, readonly string[]>;
  /** It has `acquire` only, and waits by itself. */
  blocking: boolean;
  setsUp?: boolean;
  connects?: boolean;
}

/** What seldom differs from one of a worker's trials to the next. */
export interface Terms {
  module: string;
  leaseMs: number;
  renewMs: number;
  watchMs: number;
  host: HostIdentity;
  options: Record<string, string>;
  /** Our tests show that the lock leaves a process as it found it, so that need not be checked every time. */
  keepsNoState?: boolean;
}

export interface WaitOrder {
  /** How often it must be seen to look at the lock. */
  looks: number;
  patienceMs: number;
  /** Its `context.queued()` is proof enough. */
  trustsQueued?: boolean;
  /** Its looks count, however long it is going to sleep after them. */
  maySleepLong?: boolean;
  /** Until it has been at it for this long, it may be only on its way to the lock. */
  leastMs?: number;
}

/**
 * Of an `acquire()`. `over`: it has returned, or none was under way. `looking`: it keeps looking at the lock.
 * `restless`: it keeps waking, but need not be looking; it may sleep in slices.
 * `asleep`: a long timer may yet end the wait. `idle`: nothing of its own will wake it. `not begun`: it has never looked.
 */
export type WaitState = 'over' | 'looking' | 'restless' | 'asleep' | 'idle' | 'not begun';

/** `foreign`: it must also be watched for ways round node:fs. `traced`: it runs elsewhere, and needs nothing hooked. */
export type Controlled = 'ours' | 'foreign' | 'traced';

export interface Commands {
  /** Takes over clocks, timers and draws for the explorer, before a lock can keep copies of them. Gives its pid. */
  control(args: { of: Controlled }): number;
  load(args: { module: string; isOurs?: boolean }): LockInfo;
  /** Holds for every later `join`. */
  configure(args: Terms): void;
  join(args: [dir: string, id: string]): void;
  /** Calls the lock's `connect`. */
  connect(args: object): void;
  /**
   * Tries `times` times, starting at the instant `at` of the worker's clock. `earlyMs`: how long it waited.
   * `givesWay`: it lets other processes run after each call.
   * `clean`: it has nothing to release or stop, and may join another trial without leaving this one first.
   */
  attempt(args: { at?: number; times?: number; givesWay?: boolean }): { earlyMs?: number; clean: boolean };
  /** Tries every `watchMs`, starting after `delayMs`. */
  watch(args: { delayMs: number }): void;
  /** Stops watching. Answers once no attempt is under way. */
  halt(args: object): { clean: boolean };
  release(args: object): void;
  /** Answers as soon as the event loop runs. */
  ping(args: object): true;
  /** Records every call in the history. */
  trace(args: { inDetail?: boolean }): void;
  observeWait(args: WaitOrder): WaitState;
  /** Runs one of `TASKS` with the session and `input`. */
  task(args: { name: string; input: unknown }): unknown;
  /** Releases, and says whether the worker is fit for another trial. */
  leave(args: object): { clean: boolean };
}

export type CommandName = keyof Commands;
export type ArgsOf<Name extends CommandName> = Parameters<Commands[Name]>[0];
export type ResultOf<Name extends CommandName> = ReturnType<Commands[Name]>;

/** With an `id` of 0 it gets no reply. A list, since reading names is most of the cost of parsing. */
export type Request = [id: number, command: CommandName, args: unknown];

/** As ASCII, which a worker reads without a decoder. */
export function encodeLine(value: unknown): string {
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[\u0080-\uffff]/g, escapeUnit);
}

export interface Reply {
  type: 'reply';
  id: number;
  value?: unknown;
  failure?: string;
  code?: string;
}

/** `t` and `since` are readings of the worker's own monotonic clock. `isSecond`: it is a second instance's. */
export type Report = WorkerReport & { t: number; isSecond?: boolean };

/** For a task's own traffic with the runner. It is not part of the history, and is known by being a list. */
export type Note = unknown[];

export type Message = Reply | Report | Note;
