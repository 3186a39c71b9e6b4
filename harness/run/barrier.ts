import { now } from '../support/clock.ts';

const MIN_LEAD_MS = 0.02;
const MAX_LEAD_MS = 50;

/** Picks the instant of a volley: late enough that every worker is asleep waiting for it, and no later. */
export class Barrier {
  private leadPerWorkerMs = 0.3;
  /** The first guess is generous, so it is cut quickly until some worker is late. */
  private shrink = 0.8;

  instantFor(workers: number): number {
    return now() + 0.5 + workers * this.leadPerWorkerMs;
  }

  /** `lateShare` is the fraction of workers that got their order after the instant. */
  learn(lateShare: number): void {
    if (lateShare > 0) this.shrink = 0.95;
    const factor = lateShare > 0.1 ? 1 + lateShare : this.shrink;
    this.leadPerWorkerMs = Math.min(MAX_LEAD_MS, Math.max(MIN_LEAD_MS, this.leadPerWorkerMs * factor));
  }
}
