// Progress goes to standard error: a bar on a terminal, and otherwise a line for each cell.
import cliProgress, { type SingleBar } from 'cli-progress';
import type { Site } from '../hosts/host.ts';
import { type Cell, countLanes } from '../run/plan.ts';
import { now } from '../support/clock.ts';
import { formatDuration } from '../support/duration.ts';
import { oneLine } from '../support/errors.ts';

/** A rough cost of one trial, in any unit: the time spent so far gives the scale. */
function weigh(cell: Cell): number {
  return cell.experiment.runsAlone ? cell.site.pace.leaseMs / 20 : cell.timing.wedgeAfterMs / countLanes(cell);
}

export class Progress {
  private bar: SingleBar | undefined;
  private cell: Cell | undefined;
  private startedAt = 0;
  private sitesLeft = 0;
  private trials = { done: 0, total: 0 };
  private work = { done: 0, total: 0 };

  notify(message: string): void {
    this.stop();
    console.error(message);
  }

  beginSite({ facts, hosts }: Site, cells: readonly Cell[], sitesLeft: number): void {
    const sum = (measure: (cell: Cell) => number): number =>
      cells.reduce((all, cell) => all + cell.trials * measure(cell), 0);
    this.trials = { done: 0, total: sum(() => 1) };
    this.work = { done: 0, total: sum(weigh) };
    this.sitesLeft = sitesLeft;
    this.startedAt = now();
    const shared =
      hosts.length > 1 ? `, ${hosts.length} hosts, mounted with ${facts.askedMountOptions ?? facts.mountOptions}` : '';
    this.notify(`Running ${this.trials.total} trials on ${facts.fs} (${facts.fsType}${shared})`);
  }

  beginCell(cell: Cell): void {
    this.cell = cell;
    if (process.stderr.isTTY) this.draw();
    else console.error(`  ${this.trials.done}/${this.trials.total} ${this.status()}`);
  }

  countTrial(): void {
    this.trials.done++;
    this.work.done += this.cell ? weigh(this.cell) : 0;
    if (process.stderr.isTTY) this.draw();
  }

  stop(): void {
    this.bar?.stop();
    this.bar = undefined;
  }

  private draw(): void {
    if (!this.bar) {
      const format = '{bar} {value}/{total} {status}';
      this.bar = new cliProgress.SingleBar({
        format,
        barsize: 20,
        clearOnComplete: true,
        gracefulExit: false,
        linewrap: true,
      });
      this.bar.start(this.trials.total, this.trials.done, { status: '' });
    }
    this.bar.update(this.trials.done, { status: this.status() });
  }

  private status(): string {
    const { done, total } = this.work;
    const what = oneLine(`${this.cell?.lock.info.name}, ${this.cell?.experiment.name}`, 50);
    if (done < total / 50) return what;
    const leftMs = Math.ceil(((now() - this.startedAt) * (total - done)) / done / 1000) * 1000;
    return `${what} (about ${formatDuration(Math.max(1000, leftMs))} left${this.sitesLeft > 0 ? ' on this filesystem' : ''})`;
  }
}
