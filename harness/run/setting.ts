import type { Site } from '../hosts/host.ts';
import type { ReadyLock } from './lock-under-test.ts';

export interface Timing {
  leaseMs: number;
  leaseRaisedFromMs?: number;
  renewMs: number;
  watchMs: number;
  wedgeAfterMs: number;
  slackMs: number;
  /** A call to the lock that has not returned after this long has hung. */
  hangMs: number;
}

/** Everything that the trials of one cell of the grid have in common, but for the experiment. */
export interface Setting {
  site: Site;
  lock: ReadyLock;
  procs: number;
  cold: boolean;
  timing: Timing;
  /** Contenders that start together give way to each other after each call, as they must on one core. */
  givesWay?: boolean;
  /** The last holder holds until the wedge deadline, however sure it seems that its rivals are kept out. */
  holdsOn?: boolean;
  /** Every contender's intercepted calls go in the history. `in detail` is with their source lines. */
  tracesCalls?: boolean | 'in detail';
  /** From --pause-for. */
  pausesMs?: number[];
}

/** How long a holder can be kept holding, for others to show what they do in time. A command never renews its lease. */
export function longHoldMs({ lock, timing }: Setting): number {
  return Math.min(timing.wedgeAfterMs, lock.info.expires ? timing.leaseMs / 2 : Number.POSITIVE_INFINITY);
}
