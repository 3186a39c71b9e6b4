// Writes a trial's history on one clock, and lets the trial wait for what it holds. That is the site's own clock if it
// has one, so that its workers' readings stay exact; otherwise it is the runner's.
import type { EventOf, HistoryEvent, RunnerReport } from '../history/events.ts';
import type { Host, HostClock } from '../hosts/host.ts';
import { now } from '../support/clock.ts';
import { round } from '../support/numbers.ts';
import type { Report } from '../worker/protocol.ts';

export class Recorder {
  readonly events: HistoryEvent[] = [];
  /** True once something has gone wrong that makes the rest of the script pointless. */
  spoiled = false;

  private readonly siteClock: HostClock | undefined;
  private readonly origin: number;
  private readonly readings: Promise<void>[] = [];
  private readonly watchers = new Set<() => void>();
  private skippedMs = 0;
  private inOutage = false;
  private outageEnd = Number.NEGATIVE_INFINITY;

  constructor(siteClock?: HostClock) {
    this.siteClock = siteClock;
    this.origin = this.read();
  }

  /** Now, as events are timed. */
  get time(): number {
    return this.relative(this.read() + this.skippedMs);
  }

  /**
   * Reads the clock now, so call it before doing what it reports. The runner can only estimate a site's own clock, so
   * for an order that a verdict may turn on, name the `host` that will obey it: its reading then replaces the estimate.
   */
  record(report: RunnerReport, host?: Host): void {
    const { skippedMs } = this;
    const event = { t: this.time, ...report };
    if (report.type === 'outage' || report.type === 'outage-over') {
      this.inOutage = report.type === 'outage';
      this.outageEnd = event.t;
    }
    const reading = host?.readClock?.().then((exact) => {
      if (exact === undefined) this.record({ type: 'inconclusive', message: `${host.name} did not give the time` });
      else event.t = this.relative(exact + skippedMs);
    });
    if (reading) this.readings.push(reading);
    this.add(event);
  }

  /** Simulated time. The workers add it to their own readings. */
  skip(ms: number): void {
    this.record({ type: 'skipped', ms });
    this.skippedMs += ms;
  }

  recordFrom(who: number, report: Report, clock: HostClock): void {
    const isExact = clock.shared || this.siteClock !== undefined;
    const place = (reading: number): number => this.relative(isExact ? reading : clock.earliest(reading));
    const event: HistoryEvent = Object.assign(report, { who, t: place(report.t) });
    if ('since' in event && event.since !== undefined) event.since = place(event.since);
    if (!isExact) {
      event.by = this.relative(now() + this.skippedMs);
      event.t = Math.min(event.t, event.by);
    }
    this.add(event);
  }

  /** The events, once every reading that was asked for is in them. */
  async finish(): Promise<HistoryEvent[]> {
    await Promise.all(this.readings);
    return this.events;
  }

  /** Calls `watcher` after every event, until the returned function is called. */
  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return (): void => void this.watchers.delete(watcher);
  }

  private add(event: HistoryEvent): void {
    this.events.push(event);
    if (event.type === 'error') this.spoiled ||= !this.isExpected(event);
    else this.spoiled ||= ['hung', 'failed', 'inconclusive', 'unsupported'].includes(event.type);
    for (const watcher of this.watchers) watcher();
  }

  /** Whether a time limit ran out rightly is for the judge to say, from what came afterwards too. */
  private isExpected(error: EventOf<'error'>): boolean {
    return error.injected || this.inOutage || error.since <= this.outageEnd || error.mayBeTimeLimit === true;
  }

  private read(): number {
    return this.siteClock?.estimate(now()) ?? now();
  }

  /** To the microsecond. Rounding keeps order, so it can hide an overlap but never make one. */
  private relative(time: number): number {
    return round(time - this.origin, 3);
  }
}
