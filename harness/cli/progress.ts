// Progress goes to standard error: a bar on a terminal, and otherwise a line now and then.
import { createRequire } from 'node:module';
import type { SingleBar } from 'cli-progress';
import type { Forecast, RunListener } from '../jobs/run-job.ts';
import type { Filesystem } from '../run/rounds.ts';
import { now } from '../support/clock.ts';
import { formatDuration } from '../support/duration.ts';
import { collectNowAndThen } from './garbage.ts';

/** A shorter run is over before a forecast is of any use. */
const LONG_RUN_MS = 10_000;
const LINE_EVERY_MS = 15_000;

/** No more exact than a forecast is. */
function formatRoughly(ms: number): string {
  const stepMs = ms < 20_000 ? 1000 : ms < 120_000 ? 5000 : 60_000;
  const rounded = Math.max(1, Math.round(ms / stepMs)) * stepMs;
  return rounded < 180 * 60_000 ? formatDuration(rounded) : `${Math.round(ms / 3_600_000)} hours`;
}

function describeForecast({ trials, savedTrials, filesystems, expectedMs, budgetMs }: Forecast): string {
  if (trials === 0) return 'Every trial is there; only the tables are written again';
  const what = `Running ${trials}${savedTrials > 0 ? ' more' : ''} trials on ${filesystems.join(', ')}`;
  if (expectedMs < LONG_RUN_MS) return what;
  const limit = budgetMs && budgetMs < expectedMs ? `; the budget stops it after ${formatDuration(budgetMs)}` : '';
  return `${what}, which should take about ${formatRoughly(expectedMs)}${limit}`;
}

function describeSite({ sites: [{ facts, hosts }, ...copies] }: Filesystem): string {
  const { fs, fsType, accelerator, askedMountOptions, mountOptions, nfsVersion } = facts;
  return [
    `  ${fs}: ${nfsVersion ? `NFS ${nfsVersion}` : fsType}`,
    ...(hosts.length > 1 ? [`${hosts.length} hosts`, `mounted with ${askedMountOptions ?? mountOptions}`] : []),
    ...(accelerator ? [`in ${copies.length > 0 ? `${1 + copies.length} guests` : 'a guest'} (${accelerator})`] : []),
  ].join(', ');
}

export class Progress implements RunListener {
  readonly signal: AbortSignal;
  private bar: SingleBar | undefined;
  private saved = 0;
  private done = 0;
  private planned = 0;
  /** The first round also starts the workers, so the pace is taken from its end. */
  private perRound = 0;
  private steadyAt = 0;
  private printedAt = now();

  constructor(signal: AbortSignal) {
    this.signal = signal;
  }

  readonly notify = (message: string): void => {
    this.stop();
    console.error(message);
  };

  onForecast(forecast: Forecast): void {
    this.saved = forecast.savedTrials;
    this.planned = forecast.trials;
    this.notify(describeForecast(forecast));
  }

  onStart(filesystems: readonly Filesystem[]): void {
    this.perRound = filesystems.reduce((sum, { cells }) => sum + cells.length, 0);
    for (const filesystem of filesystems) this.notify(describeSite(filesystem));
  }

  onTrial(): void {
    if (++this.done === this.perRound) this.steadyAt = now();
    collectNowAndThen();
    if (process.stderr.isTTY) this.draw();
    else if (now() - this.printedAt >= LINE_EVERY_MS) {
      this.printedAt = now();
      console.error(`  ${this.saved + this.done}/${this.saved + this.planned} ${this.status()}`.trimEnd());
    }
  }

  stop(): void {
    this.bar?.stop();
    this.bar = undefined;
  }

  private draw(): void {
    if (!this.bar) {
      // Loaded only on a terminal.
      const cliProgress: typeof import('cli-progress') = createRequire(import.meta.url)('cli-progress');
      const format = '{bar} {value}/{total} {status}';
      this.bar = new cliProgress.SingleBar({
        format,
        barsize: 20,
        clearOnComplete: true,
        gracefulExit: false,
        linewrap: true,
      });
      this.bar.start(this.saved + this.planned, this.saved, { status: '' });
    }
    this.bar.update(this.saved + this.done, { status: this.status() });
  }

  private status(): string {
    const { done, planned, perRound } = this;
    if (done < Math.max(2 * perRound, planned / 50) || done === planned) return '';
    return `(about ${formatRoughly(((now() - this.steadyAt) * (planned - done)) / (done - perRound))} left)`;
  }
}
