// What the doctor found on one site. `lockrace doctor --json` prints it as it is.
import type { SiteFacts } from '../hosts/host.ts';

export const FINDINGS_VERSION = 1;

export interface HostFinding {
  name: string;
  /** A keyed hash, never the id itself. */
  machineId: string;
  bootId: string;
  /** Of its wall clock from the runner's: at least this much, by the quickest of a few round trips. */
  clockAheadMs: number;
}

export interface KernelLockFinding {
  name: string;
  /** `one-host`: it kept out the holder's own host, but not another. */
  result: 'excludes' | 'one-host' | 'no-exclusion' | 'unsupported' | 'error';
  detail?: string;
}

/** A lock that the doctor might have recommended, and that failed on a host with nobody competing. */
export interface UnusableLockFinding {
  name: string;
  result: 'unsupported' | 'error';
  detail: string;
}

export interface RaceFinding {
  name: string;
  rounds: number;
  oneWinner: number;
  severalWinners: number;
  /** The errnos other than those of a plain refusal. */
  errors: string[];
}

export interface StalenessFinding {
  change: string;
  /** Whether the old state was seen at all after the change had returned. */
  stale: boolean;
  /** How long after that it was last seen. */
  staleMs: number;
  /** False if it was still seen when the doctor stopped looking. */
  ended: boolean;
  error?: string;
}

export interface TimestampFinding {
  /** The smallest step between the times of successive writes. Absent if they never moved. */
  stepMs?: number;
  /** Of a new file's time from the first host's wall clock. */
  aheadMs?: number;
  error?: string;
}

export interface Findings {
  site: SiteFacts;
  hosts: HostFinding[];
  /** How many processes took part in each race. */
  racers: number;
  kernelLocks: KernelLockFinding[];
  unusableLocks: UnusableLockFinding[];
  races: RaceFinding[];
  /** A race that is known to be unsafe: it shows whether the racers really met. */
  control: RaceFinding;
  timestamps: TimestampFinding;
  staleness: StalenessFinding[];
}
