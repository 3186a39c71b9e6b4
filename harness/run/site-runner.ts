// Runs trials on one open site: as many at once as it has room for, on pools of workers that stay warm in between.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { History } from '../history/events.ts';
import type { Site } from '../hosts/host.ts';
import type { CellRunner } from './cell-runner.ts';
import { Lanes, type Place } from './lanes.ts';
import type { Cell } from './plan.ts';
import type { PoolShare } from './pool-sizes.ts';
import { type OpenResources, openResources } from './resources.ts';

/** A trial that is yet to run. */
export interface Pending {
  runner: CellRunner;
  trial: number;
  onHistory(history: History): void;
}

interface SharedPool extends PoolShare {
  resources: OpenResources;
  size: number;
}

/** Saving beside the next race is quicker, but now and then takes a core from it. So only long series do that. */
const SERIES_FROM = 50;

export class SiteRunner {
  readonly site: Site;
  private readonly pools: SharedPool[];
  private readonly signal: AbortSignal;

  constructor(site: Site, shares: readonly PoolShare[], signal: AbortSignal) {
    this.site = site;
    this.signal = signal;
    this.pools = shares.map((share) => ({ ...share, resources: openResources(site, signal), size: 0 }));
  }

  /** Returns once the workers for these cells' trials are up and none is starting, so that the cores are free. */
  async prepare(runners: readonly CellRunner[]): Promise<void> {
    const cells = runners.filter(({ unsupported }) => !unsupported).map(({ cell }) => cell);
    for (const pool of this.pools) {
      const own = cells.filter((cell) => pool.cells.includes(cell));
      if (!own[0]) continue;
      pool.size = Math.max(pool.size, ...own.map((cell) => this.countWorkers(cell, pool)));
      await pool.resources.pool.prepare(own[0].lock, pool.size);
    }
    await Promise.all(this.pools.map(({ resources }) => resources.pool.settle()));
  }

  survey(runner: CellRunner, warn: (message: string) => void): Promise<void> {
    return runner.survey(this.site, this.poolOf(runner.cell).resources, warn);
  }

  /**
   * Takes trials from the front of `queue`, as other sites may be doing, until it is empty or the signal aborts. Trials
   * under way are waited for even after a failure, which goes to `onFailure` at once.
   */
  async drain(queue: Pending[], onFailure: (error: unknown) => void): Promise<void> {
    const lanes = new Lanes((cell) => this.poolOf(cell));
    let running = 0;
    let wake = (): void => {};
    while (running > 0 || (queue.length > 0 && !this.signal.aborted)) {
      const index = this.signal.aborted ? -1 : queue.findIndex(({ runner }) => lanes.hasWorkersFor(runner.cell));
      const next = queue[index];
      const place = next && lanes.enter(next.runner.cell);
      if (!next || !place) {
        await new Promise<void>((resolve) => (wake = resolve));
        continue;
      }
      queue.splice(index, 1);
      running++;
      const vacate = (): void => {
        place.vacate();
        wake();
      };
      void this.run(next, { ...place, vacate })
        .catch(onFailure)
        .finally(() => {
          running--;
          wake();
        });
    }
  }

  /** Makes room for another list of pools. */
  async empty(): Promise<void> {
    await Promise.all(this.pools.map(({ resources }) => resources.pool.empty()));
  }

  async close(): Promise<void> {
    await Promise.all(this.pools.map(({ resources }) => resources.close()));
  }

  private async run({ runner, trial, onHistory }: Pending, { claim, vacate }: Place): Promise<void> {
    const isInSeries = trial > SERIES_FROM && runner.cell.experiment.runsAlone;
    try {
      const history = await runner.run(trial, this.site, { ...this.poolOf(runner.cell).resources, claimLane: claim });
      if (this.site.failure) throw this.site.failure;
      if (this.signal.aborted) return;
      if (isInSeries) {
        vacate();
        // By then the next trial's orders are out, and its workers read them while this one is saved.
        for (let turn = 0; turn < 2; turn++) await nextTurn();
      }
      onHistory(history);
    } finally {
      vacate();
    }
  }

  private poolOf(cell: Cell): SharedPool {
    return this.pools.find(({ cells }) => cells.includes(cell)) as SharedPool;
  }

  /** Each host has, for each overlapping trial, its contenders, a victim, and a spare to be the next trial's victim. */
  private countWorkers({ experiment, procs, cold }: Cell, { contenders }: PoolShare): number {
    if (cold) return 0;
    if (experiment.runsAlone) return procs;
    const hosts = this.site.hosts.length;
    return Math.floor(contenders / procs) * hosts * (Math.ceil(procs / hosts) + 2);
  }
}
