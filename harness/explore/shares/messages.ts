// What passes between a job and each runner that enumerates a share of its schedules.
import type { LockUnderTest } from '../../run/lock-under-test.ts';
import type { Timing } from '../../run/setting.ts';
import type { SearchEnd } from '../conclusion.ts';
import type { Finding } from '../driver/findings.ts';
import type { SearchPlan } from '../search-plan.ts';

/** The only message to a runner. It stops when the channel closes. */
export interface ShareOrder {
  /** The runner makes its scratch folder in it. */
  dir: string;
  lock: LockUnderTest;
  timing: Timing;
  plan: SearchPlan;
  index: number;
  count: number;
}

export interface ShareEnd {
  ending: SearchEnd;
  /** As `Share` lists them, sorted. */
  parts: string[];
}

export interface ShareReport {
  schedules: number;
  states: number;
  finding?: Finding;
  end?: ShareEnd;
  /** What stopped it, through no fault of the lock. */
  failure?: string;
}
