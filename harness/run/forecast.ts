// About how long a grid will take, from its times and its sites' pace alone. No deadline depends on it.
import { type Cell, countLanes } from './plan.ts';

/** One contender's attempt, with the messages around it, as a share of the start of a worker. */
const ATTEMPT_SHARE = 1 / 150;
/** Of the wedge deadline: many trials end as soon as a watcher looks, and the rest wait it out. */
const WAITING_SHARE = 0.8;

export function expectTrialMs({ experiment, pace, timing, procs, cold }: Cell): number {
  const workMs = procs * pace.startMs * (cold ? 1 / pace.cores : ATTEMPT_SHARE);
  const waitMs =
    experiment.expectMs?.({ pace, timing }) ?? (experiment.runsAlone ? 0 : WAITING_SHARE * timing.wedgeAfterMs);
  return workMs + waitMs;
}

/** For the trials of one filesystem, on `copies` of its site. `left` says how many trials a cell has still to run. */
export function expectMs(cells: readonly Cell[], left: (cell: Cell) => number, copies: number): number {
  let [trialsMs, startMs] = [0, 0];
  for (const cell of cells.filter((one) => left(one) > 0)) {
    const { pace, procs } = cell;
    const lanes = Math.min(countLanes(cell), cells.length * left(cell));
    trialsMs += (left(cell) * expectTrialMs(cell)) / lanes / copies;
    startMs = Math.max(startMs, (lanes * procs * pace.startMs) / pace.cores);
  }
  return trialsMs + startMs;
}
