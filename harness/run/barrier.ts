import { now } from '../support/clock.ts';
import { round } from '../support/numbers.ts';

const MIN_LEAD_MS = 0.02;
const MAX_LEAD_MS = 50;
/** The share of workers that may be late. On few cores the last could not have started at the instant anyway. */
const MAY_BE_LATE = 0.1;
const MARGIN = 1.03;
const SMALL_CROWD = 8;

/** Picks the instant of a volley: late enough that the workers are asleep waiting for it, and no later. */
export class Barrier {
  /** A small crowd's delay varies by more than a share of itself. */
  private readonly jitterMs: number;
  private leadPerWorkerMs: number;

  /** `startMs` is how long a worker takes to start on the site. */
  constructor(startMs: number) {
    this.jitterMs = startMs / 100;
    this.leadPerWorkerMs = startMs / 130;
  }

  /** `learn` takes how long before the instant each worker was ready, which is negative for one that was late. */
  schedule(workers: number): { instant: number; learn(earlyMs: number[]): void } {
    const leadMs = this.jitterMs / Math.ceil(workers / SMALL_CROWD) + workers * this.leadPerWorkerMs;
    const learn = (earlyMs: number[]): void => {
      const spareMs = earlyMs.sort((a, b) => a - b)[Math.floor(MAY_BE_LATE * earlyMs.length)] ?? 0;
      const needed = (MARGIN * (leadMs - spareMs)) / workers;
      // One stall must not slow all the volleys after it.
      const next = Math.min(2 * this.leadPerWorkerMs, (this.leadPerWorkerMs + needed) / 2);
      this.leadPerWorkerMs = Math.min(MAX_LEAD_MS, Math.max(MIN_LEAD_MS, next));
    };
    return { instant: round(now() + leadMs, 3), learn };
  }
}
