// Relates another kernel's clock to the runner's by cause and effect alone: neither its offset nor its rate is trusted.
import type { HostClock } from '../host.ts';

/** The host read `reading` after it got a message that the runner had not yet sent at `sentAt`. */
interface Anchor {
  sentAt: number;
  reading: number;
}

const MAX_ANCHORS = 20_000;
/** How fast an estimate of the offset loses its worth, in milliseconds a millisecond. */
const DRIFT = 1e-4;

export class CausalClock implements HostClock {
  readonly shared = false;
  /** In order of both fields. */
  private anchors: Anchor[] = [];
  private best = { offset: 0, roundTripMs: Number.POSITIVE_INFINITY, at: 0 };

  /** The quickest recent round trip. */
  get roundTripMs(): number {
    return this.best.roundTripMs;
  }

  learn(sentAt: number, reading: number, answeredAt: number): void {
    this.anchors.push({ sentAt, reading });
    // Forgetting an anchor loosens the bound and never breaks it.
    if (this.anchors.length > MAX_ANCHORS) {
      this.anchors = this.anchors.filter((_, index) => index % 2 === 0 || index > MAX_ANCHORS / 2);
    }
    const roundTripMs = answeredAt - sentAt;
    if (roundTripMs <= this.best.roundTripMs + (answeredAt - this.best.at) * DRIFT) {
      this.best = { offset: reading - (sentAt + answeredAt) / 2, roundTripMs, at: answeredAt };
    }
  }

  /** Only a strictly earlier anchor counts: on a coarse clock, equal readings can come in either order. */
  earliest(reading: number): number {
    let [low, high] = [0, this.anchors.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.anchors[middle] as Anchor).reading < reading) low = middle + 1;
      else high = middle;
    }
    return this.anchors[low - 1]?.sentAt ?? 0;
  }

  estimate(runnerTime: number): number {
    return runnerTime + this.best.offset;
  }
}
