// The main job: check everything, then run the grid on each site and save trials as they finish.
import type { History } from '../history/events.ts';
import type { Site } from '../hosts/host.ts';
import { planSites, type SitePlan } from '../hosts/sites.ts';
import { RunFolder } from '../results/folder.ts';
import { createManifest, type Manifest } from '../results/manifest.ts';
import type { Tally } from '../results/tally.ts';
import type { TrialRow } from '../results/trial-row.ts';
import { TrialStore } from '../results/trial-store.ts';
import { type Cell, type Grid, planCells, resolveTiming } from '../run/plan.ts';
import { withRig } from '../run/rig.ts';
import { type CellListener, runCell } from '../run/run-cell.ts';
import { SetUps } from '../run/set-up.ts';
import { messageOf } from '../support/errors.ts';
import type { Catalogue } from './catalogue.ts';
import { repeatCommand } from './flags.ts';
import { type RunFlags, resolveGrid } from './run-flags.ts';

export interface RunListener {
  /** Aborting it ends the run early, with the finished trials saved. Its reason goes in the manifest. */
  signal: AbortSignal;
  notify?(message: string): void;
  /** `cells` are what will run there; `sitesLeft` follow it. */
  onSite?(site: Site, cells: readonly Cell[], sitesLeft: number): void;
  onCell?(cell: Cell): void;
  onTrial?(row: TrialRow, history: History): void;
}

export interface RunOutcome {
  folder: string;
  manifest: Manifest;
  cells: Tally[];
  variants: Tally[];
  /** What stopped the run, unless it finished or was aborted. */
  failure?: unknown;
}

function countCells({ experiments, locks, procs, timings }: Grid): number {
  return experiments.length * locks.length * procs.length * timings.length;
}

function describeRun(flags: RunFlags, grid: Grid, sites: number): Manifest {
  const { experiments, locks, trials, seed } = grid;
  return createManifest({
    kind: 'run',
    command: repeatCommand([], { ...flags, seed }),
    seed,
    plannedTrials: sites * countCells(grid) * trials,
    locks: locks.map(({ info: { name, version, description, expires }, options }) => {
      return { name, version, description, expires, options };
    }),
    experiments: experiments.map(({ name, description, hidesGap, simulates }) => ({
      name,
      description,
      hidesGap,
      simulates,
    })),
  });
}

async function runSites(
  grid: Grid,
  plans: SitePlan[],
  folder: RunFolder,
  store: TrialStore,
  listener: RunListener,
): Promise<void> {
  const { signal } = listener;
  const cellListener: CellListener = {
    onHistory(history: History): void {
      const row = store.add(history);
      listener.onTrial?.(row, history);
    },
    onWarning(message: string): void {
      if (!folder.manifest.warnings.includes(message)) folder.manifest.warnings.push(message);
    },
  };
  for (const [index, plan] of plans.entries()) {
    signal.throwIfAborted();
    const site = await plan.open();
    try {
      folder.manifest.filesystems.push(site.facts);
      folder.saveManifest();
      const cells = planCells(grid, site);
      // Leases that were raised to one minimum are run once.
      folder.manifest.plannedTrials =
        (folder.manifest.plannedTrials ?? 0) - (countCells(grid) - cells.length) * grid.trials;
      listener.onSite?.(site, cells, plans.length - index - 1);
      await withRig(site, signal, async (rig) => {
        for (const cell of cells) {
          listener.onCell?.(cell);
          await runCell(cell, rig, cellListener, signal);
          signal.throwIfAborted();
          store.saveSummary(true);
        }
      });
    } finally {
      await site.close();
    }
  }
}

/** Throws a UsageError before any trial runs. A failure after that is returned, with what was saved. */
export async function runJob(flags: RunFlags, catalogue: Catalogue, listener: RunListener): Promise<RunOutcome> {
  const grid = await resolveGrid(flags, catalogue);
  const { signal, notify = (): void => {} } = listener;
  const modules = grid.locks.map(({ module }) => module);
  const plans = await planSites(flags, { procs: Math.max(...grid.procs), modules, notify, signal });
  const setUps = new SetUps(signal);
  try {
    for (const { pace } of plans) {
      for (const lock of grid.locks) for (const wishes of grid.timings) resolveTiming(wishes, lock, pace);
    }
    grid.locks = await setUps.ready(grid.locks, Math.max(...grid.procs));
    const folder = new RunFolder(flags.out, describeRun(flags, grid, plans.length));
    const store = new TrialStore(folder);
    let stoppedBy: string | undefined;
    let failure: unknown;
    try {
      await runSites(grid, plans, folder, store, listener);
    } catch (error) {
      stoppedBy = messageOf(signal.aborted ? signal.reason : error);
      failure = signal.aborted ? undefined : error;
    }
    store.finish(stoppedBy);
    const { path, manifest } = folder;
    return { folder: path, manifest, cells: store.cells.list(), variants: store.variants.list(), failure };
  } finally {
    await Promise.all([setUps.close(), ...plans.map((plan) => plan.discard())]);
  }
}
