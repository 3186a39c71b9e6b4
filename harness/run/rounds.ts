// A grid runs in rounds: the first trial of every cell, then the second of every cell, and so on. Trials are saved in
// that order, so a run that stops at any moment is a balanced smaller run, and a change of load falls on all locks alike.
import type { History } from '../history/events.ts';
import type { Site } from '../hosts/host.ts';
import { CellRunner } from './cell-runner.ts';
import { inOrder } from './in-order.ts';
import { type Cell, countLanes } from './plan.ts';
import { sharePools } from './pool-sizes.ts';
import { type Pending, SiteRunner } from './site-runner.ts';

/** The cells of one filesystem, and the open copies of its site. */
export interface Filesystem {
  cells: Cell[];
  sites: [Site, ...Site[]];
}

export interface RoundsListener {
  onHistory(history: History): void;
  /** Something that the user should know to read the results rightly. */
  onWarning(message: string): void;
}

/** Cells that have the machine to themselves for a while: those of one filesystem whose workers fit in it together. */
interface Turn {
  runners: CellRunner[];
  sites: [SiteRunner, ...SiteRunner[]];
  /** Its workers must go when it ends, to make room. */
  empties: boolean;
}

/** About how much work may wait to be saved. */
const AHEAD_MS = 8000;
const MAX_ROUNDS = 200;

function runsAlone({ cell }: CellRunner): boolean {
  return cell.experiment.runsAlone === true;
}

function planTurns({ cells, sites }: Filesystem, saved: (cell: Cell) => number, signal: AbortSignal): Turn[] {
  const left = (cell: Cell): number => Math.ceil((cell.trials - saved(cell)) / sites.length);
  const turns = sharePools(cells, sites[0].pace.workers, left);
  return turns.map((shares) => ({
    runners: cells
      .filter((cell) => shares.some((share) => share.cells.includes(cell)))
      .map((cell) => new CellRunner(cell)),
    sites: sites.map((site) => new SiteRunner(site, shares, signal)) as Turn['sites'],
    empties: turns.length > 1,
  }));
}

/**
 * Before trials that run alone, and before another turn, the overlapping trials must all end, and lanes stand idle
 * meanwhile. So several rounds go in one batch. What runs ahead of its round waits to be saved, and is lost if the run
 * stops; so batches start small, and grow only as far as that loss stays small.
 */
function countRounds(turns: readonly Turn[], batch: number): number {
  const toFillLanes = turns.map(({ runners, sites }) => {
    const overlapping = runners.filter((runner) => !runsAlone(runner));
    const share = overlapping.reduce((sum, { cell }) => sum + 1 / countLanes(cell), 0);
    return Math.ceil(sites.length / (share || runners.length) - 1e-9);
  });
  // All but the last turn's overlapping trials run ahead.
  const aheadMs = turns
    .flatMap(({ runners, sites }, index) =>
      runners
        .filter((runner) => runsAlone(runner) || index < turns.length - 1)
        .map(({ cell, lastMs }) => lastMs / countLanes(cell) / sites.length),
    )
    .reduce((sum, ms) => sum + ms, 0);
  const least = Math.max(...toFillLanes);
  // Starting a pool again for every round would cost more than the trials.
  const most = Math.max(AHEAD_MS / aheadMs, turns.some(({ empties }) => empties) ? 16 : 0);
  return Math.max(least, Math.floor(Math.min(least * 5 ** batch, most, MAX_ROUNDS)));
}

async function runTurn(turn: Turn, pending: Pending[], listener: RoundsListener, stop: AbortController): Promise<void> {
  for (const alone of [true, false]) {
    const queue = pending.filter(({ runner }) => turn.runners.includes(runner) && runsAlone(runner) === alone);
    const runners = [...new Set(queue.map(({ runner }) => runner))];
    if (runners.length === 0 || stop.signal.aborted) continue;
    await Promise.all(turn.sites.map((site) => site.prepare(runners)));
    for (const runner of runners) await turn.sites[0].survey(runner, listener.onWarning);
    // In each round the slowest go first, so that the lanes end together.
    if (!alone) queue.sort((a, b) => a.trial - b.trial || b.runner.lastMs - a.runner.lastMs);
    await Promise.all(turn.sites.map((site) => site.drain(queue, (error) => stop.abort(error))));
  }
  if (turn.empties) await Promise.all(turn.sites.map((site) => site.empty()));
}

/** `saved` says how many of a cell's trials an earlier run has saved. Once `signal` aborts, no more are reported. */
export async function runRounds(
  filesystems: readonly Filesystem[],
  saved: (cell: Cell) => number,
  listener: RoundsListener,
  signal: AbortSignal,
): Promise<void> {
  const stop = new AbortController();
  const passOn = (): void => stop.abort(signal.reason);
  signal.throwIfAborted();
  signal.addEventListener('abort', passOn);
  const turns = filesystems.flatMap((filesystem) => planTurns(filesystem, saved, stop.signal));
  const all = turns.flatMap(({ runners }) => runners);
  const save = inOrder((history: History) => listener.onHistory(history));
  try {
    for (const { runners, sites } of turns) for (const runner of runners) await runner.checkSupport(sites[0].site);
    const last = Math.max(...all.map(({ cell }) => cell.trials));
    let round = 1 + Math.min(...all.map(({ cell }) => saved(cell)));
    for (let batch = 0, count = 0; round <= last; batch++) {
      const pending: Pending[] = [];
      for (const end = Math.min(last + 1, round + countRounds(turns, batch)); round < end; round++) {
        for (const runner of all.filter(({ cell }) => saved(cell) < round)) {
          const index = count++;
          pending.push({ runner, trial: round, onHistory: (history) => save(index, history) });
        }
      }
      for (const turn of turns) await runTurn(turn, pending, listener, stop);
      stop.signal.throwIfAborted();
    }
  } finally {
    signal.removeEventListener('abort', passOn);
    await Promise.all(turns.flatMap(({ sites }) => sites.map((site) => site.close())));
  }
}
