import { now } from '../support/clock.ts';

const MIN_LEAD_MS = 0.02;
const MAX_LEAD_MS = 50;

/** Picks the instant of a volley: late enough that every worker is asleep waiting for it, and no later. */
export class Barrier {
  private leadPerWorkerMs = 0.3;

  instantFor(workers: number): number {
    return now() + 0.5 + workers * this.leadPerWorkerMs;
  }

  /** `lateShare` is the fraction of workers that got their order after the instant. */
  learn(lateShare: number): void {
    const factor = lateShare > 0.1 ? 1 + lateShare : 0.95;
    this.leadPerWorkerMs = Math.min(MAX_LEAD_MS, Math.max(MIN_LEAD_MS, this.leadPerWorkerMs * factor));
  }
}
