// What a trial's history holds. Times are milliseconds since the trial began, on the runner's monotonic clock or,
// in the guest, on the one clock that all its hosts share.

export const HISTORY_VERSION = 1;

/** A history's first line: everything that its CSV row needs besides the verdict. */
export interface TrialHeader {
  experiment: string;
  variant: string;
  /** How many variants the cell has, if several. */
  cases?: number;
  /** The call of an operation, counted from 1, after which the variant kills its victim. */
  crashPoint?: { index: number; name: string };
  /** For each finding that the variant is after: what has then happened, and what locks usually do about it. */
  explains?: Partial<Record<string, string>>;
  /** What about the variant was not real, here. */
  simulates?: string;
  lock: string;
  lockVersion?: string;
  /** Each `KEY=VALUE` of --lock-option, as shell words. */
  lockOptions?: string;
  expires: boolean;
  /** The lock promises that. */
  tokensRise?: boolean;
  /** The lock is another program's, so each reading is some way outside the attempt that it times. */
  external?: boolean;
  fs: string;
  kernel: string;
  nfsVersion?: string;
  mountOptions?: string;
  hosts: number;
  procs: number;
  cold: boolean;
  leaseMs: number;
  /** The lease that was asked for, if the lock's minimum raised it. */
  leaseRaisedFromMs?: number;
  renewMs: number;
  watchMs: number;
  wedgeAfterMs: number;
  /** How much longer than a lease a healthy lock may seem taken: caches, and clocks that count whole seconds. */
  slackMs?: number;
  trial: number;
  seed: number;
  /** By the wall clock, in ISO form. */
  startedAt?: string;
  durationMs?: number;
  /** The runner's one-minute load average as the trial began. */
  load?: number;
}

/** What a contender was doing. In `hold` and `idle` only the lock's own timers run. */
export type Phase = 'idle' | 'acquire' | 'hold' | 'renew' | 'release' | 'work';

/** The `index`th intercepted call of one acquire, renew or release, counted from 1. */
export interface CallRecord {
  phase: Phase;
  index: number;
  name: string;
  /** Relative to the trial's directory, with the parts that differ between trials masked. */
  path: string;
}

/** Only in a trial that is run to show a cause. */
export interface CallDetails {
  /** `file:line`; from the worker, with the column too. */
  source?: string;
  /** `path`, with a contender's name for each part that is made from its pid or id. */
  shown?: string;
  /** From the worker, and never saved: its pid, the paths as they are, and the pid that a probe asks about. */
  raw?: { own: number; paths: string[]; pid?: number };
}

/** An accepted write of the protected counter. */
export interface ResourceWrite {
  value: number;
  token?: number;
}

/** Reported by a worker. `since` is a reading from before the operation began. */
export type WorkerReport =
  | { type: 'acquired'; since: number; token?: number }
  | { type: 'refused'; since?: number }
  /** `heartbeat`: not confirmed by `renew()`, but seen in the calls of a lock that renews by itself. */
  | { type: 'renewed'; since: number; heartbeat?: boolean }
  /** `atOnce`: the renewal that follows a long wait found the new hold lost, so no `acquired` went before. */
  | { type: 'lost'; since: number; atOnce?: boolean }
  | { type: 'releasing' }
  | { type: 'released' }
  /** `mayBeTimeLimit`: it ended a wait, and says that the lock gave up or was refused. If false, it names another cause. */
  | {
      type: 'error';
      since: number;
      phase: Phase | 'connect';
      message: string;
      code?: string;
      injected?: boolean;
      mayBeTimeLimit?: boolean;
      /** It came from a timer or a listener, and would have ended any other process. */
      uncaught?: boolean;
    }
  /** `creates`: an open that may make the file. `probes`: it asks about a process, and not about a file. */
  | ({ type: 'call'; result: string; creates?: boolean; probes?: boolean } & CallRecord & CallDetails)
  /** The worker is blocked just after this call, until it is killed or let go. */
  | ({ type: 'held' } & CallRecord)
  /** `wanting`: it is about to ask for the lock. `queued`: it has been refused once, or has its place in line. */
  | { type: 'wanting' | 'queued' }
  /** Its loop has ended, after this many intercepted calls. */
  | { type: 'churned'; calls: number }
  /** One run of an `exec:` command. `wins`: it has no hold, and succeeded. `goesOn`: it succeeded, and has left work in the background. `stderr` is of a contender's first run. */
  | { type: 'launched' }
  | { type: 'ended'; code?: number; signal?: string; wins?: boolean; goesOn?: boolean; stderr?: string }
  /** What one run with `goesOn` had left has ended. */
  | { type: 'background-ended' }
  | { type: 'write-refused'; token?: number }
  /** SIGTERM has arrived, and the lock has a handler of its own for it, which may end the process as it likes. */
  | { type: 'handling' }
  | { type: 'resource'; writes: ResourceWrite[] }
  /** A fault inside the worker took effect. */
  | { type: 'fired'; kind: string };

/** Recorded by the runner. `who` numbers a trial's contenders from 0. */
export type RunnerReport =
  | { type: 'joined'; who: number; host: string }
  /**
   * Read before the fault is caused. It counts as fired only on later evidence: an `exit`, or a `fired` of its kind.
   * For a `pause`, that comes when the pause is over.
   */
  | {
      type: 'fault';
      kind: string;
      label: string;
      who?: number;
      onHolder?: boolean;
      startsGap?: boolean;
      /** It tells the victim to let go, as a kill or a term does. */
      endsHold?: boolean;
      /** From when it has fired until the next fault, no grant could be kept, so none may be made. */
      barsGrants?: boolean;
      lengthMs?: number;
    }
  | { type: 'fired'; kind: string; who?: number }
  /** Several contenders are about to make one attempt each, together. */
  | { type: 'volley'; givesWay?: boolean }
  | { type: 'release-ordered'; who: number }
  /** Nothing is done to this holder, so it should keep the lock until it is told to let go. */
  | { type: 'spared'; who: number }
  /** Killed to clean up, not as a fault. */
  | { type: 'discarded'; who: number }
  | { type: 'exit'; who: number; code?: number; signal?: string; stderr?: string }
  | { type: 'hung'; who: number; message: string }
  /**
   * Between these two the experiment keeps something away that the lock needs: from all, or `only` from these. With
   * `isHold` that is the lock itself, so nothing but a time limit is to be expected.
   */
  | { type: 'outage' | 'outage-over'; only?: number[]; isHold?: boolean }
  /** No successor came in time. Each waiting contender now gets a last attempt, alone; then `gave-up` if all fail. */
  | { type: 'deadline' }
  /**
   * `left` is what lay in the lock's folder, as the last contender to try saw it. `stranded`: the lock is free to a
   * newcomer, but those who were waiting for it are never woken.
   */
  | { type: 'gave-up'; left?: string[]; stranded?: boolean }
  /** What --invariant said, once `done` runs had exited 0 and `killed` had not come to their end. */
  | { type: 'invariant'; status: number; done: number; killed: number; output?: string }
  /** This much time was simulated. Every later reading has it added. */
  | { type: 'skipped'; ms: number }
  /** `lasts`: the cell's other trials would fare the same. `isInapplicable`: there is nothing here to show. */
  | { type: 'unsupported'; message: string; lasts?: boolean; isInapplicable?: boolean }
  | { type: 'inconclusive' | 'failed'; message: string };

/**
 * `t` is the earliest that the reading can have been taken, and `by` the latest. They differ only for a worker whose
 * clock is not the history's, so `by` is left out otherwise.
 */
export interface Stamp {
  t: number;
  by?: number;
}

export type HistoryEvent = Stamp & (RunnerReport | (WorkerReport & { who: number }));
export type EventOf<Type extends HistoryEvent['type']> = HistoryEvent & { type: Type };

export interface History {
  header: TrialHeader;
  /** In order of arrival, which for any one contender is the order of its readings. */
  events: HistoryEvent[];
  /** A further trial, not counted, that failed in the same way with its calls recorded. It is saved by itself. */
  cause?: History;
}

export function eventsOf<Type extends HistoryEvent['type']>(
  history: { events: readonly HistoryEvent[] },
  type: Type,
): EventOf<Type>[] {
  return history.events.filter((event): event is EventOf<Type> => event.type === type);
}

export function latest(stamp: Stamp): number {
  return stamp.by ?? stamp.t;
}

/** The code of an error which says that the program behind a contender has ended, nobody knows when. */
export const HOLDER_GONE = 'EHOLDERGONE';
