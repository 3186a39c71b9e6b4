// Writes a trial's history on the runner's clock, and lets the trial wait for what it holds.
import type { HistoryEvent, RunnerReport } from '../history/events.ts';
import type { HostClock } from '../hosts/host.ts';
import { now } from '../support/clock.ts';
import { round } from '../support/numbers.ts';
import type { Report } from '../worker/protocol.ts';

export class Recorder {
  readonly events: HistoryEvent[] = [];
  /** True once something has gone wrong that makes the rest of the script pointless. */
  spoiled = false;

  private readonly origin = now();
  private readonly watchers = new Set<() => void>();
  private inOutage = false;
  private outageEnd = Number.NEGATIVE_INFINITY;

  /** Reads the clock now, so call it before doing what it reports. */
  record(report: RunnerReport): void {
    const t = this.relative(now());
    if (report.type === 'outage' || report.type === 'outage-over') {
      this.inOutage = report.type === 'outage';
      this.outageEnd = t;
    }
    this.add({ t, ...report });
  }

  recordFrom(who: number, report: Report, clock: HostClock): void {
    const event: HistoryEvent = Object.assign(report, { who, t: this.relative(clock.earliest(report.t)) });
    if ('since' in event) event.since = this.relative(clock.earliest(event.since));
    if (!clock.shared) {
      event.by = this.relative(now());
      event.t = Math.min(event.t, event.by);
    }
    this.add(event);
  }

  /** Calls `watcher` after every event, until the returned function is called. */
  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return (): void => void this.watchers.delete(watcher);
  }

  private add(event: HistoryEvent): void {
    this.events.push(event);
    if (event.type === 'error') this.spoiled ||= !event.injected && !this.inOutage && event.since > this.outageEnd;
    else this.spoiled ||= ['hung', 'failed', 'inconclusive', 'unsupported'].includes(event.type);
    for (const watcher of this.watchers) watcher();
  }

  /** To the microsecond. Rounding keeps order, so it can hide an overlap but never make one. */
  private relative(time: number): number {
    return round(time - this.origin, 3);
  }
}
