// Locks are interleaved, so each needs its workers warm all the time. This shares out a site's workers between them.
import { expectTrialMs } from './forecast.ts';
import { canShareWorkers, type LockUnderTest } from './lock-under-test.ts';
import { type Cell, countLanes } from './plan.ts';

/** Cells whose locks can use the same workers. */
export interface PoolShare {
  cells: Cell[];
  /** The most contenders that its overlapping trials may have together. */
  contenders: number;
}

function groupByWorkers(cells: readonly Cell[]): Cell[][] {
  const groups = new Map<LockUnderTest, Cell[]>();
  for (const cell of cells) {
    const first = [...groups.keys()].find((lock) => canShareWorkers(lock, cell.lock)) ?? cell.lock;
    groups.set(first, [...(groups.get(first) ?? []), cell]);
  }
  return [...groups.values()];
}

function leastFor(cells: readonly Cell[]): number {
  return Math.max(...cells.map(({ procs }) => procs));
}

/** Each gets room for one trial. What is left goes, a trial at a time, to whichever would otherwise finish last. */
function divide(groups: readonly Cell[][], workers: number, trialsLeft: (cell: Cell) => number): PoolShare[] {
  const shares = groups.map((cells) => {
    const overlapping = cells.filter(({ experiment }) => !experiment.runsAlone);
    const sum = (measure: (cell: Cell) => number): number =>
      overlapping.reduce((all, cell) => all + trialsLeft(cell) * cell.procs * measure(cell), 0);
    const most = Math.min(
      sum(() => 1),
      Math.max(0, ...overlapping.map((cell) => countLanes(cell) * cell.procs)),
    );
    return { cells, contenders: leastFor(cells), most, work: sum(expectTrialMs) };
  });
  for (let spare = workers - shares.reduce((all, { contenders }) => all + contenders, 0); ; ) {
    const [neediest] = shares
      .filter(({ cells, contenders, most }) => contenders < most && leastFor(cells) <= spare)
      .sort((a, b) => b.work / b.contenders - a.work / a.contenders);
    if (!neediest) return shares.map(({ cells, contenders }) => ({ cells, contenders }));
    neediest.contenders += leastFor(neediest.cells);
    spare -= leastFor(neediest.cells);
  }
}

/**
 * `cells` are of one filesystem. Gives one list of pools if they all fit in `workers` at once, and otherwise several,
 * which must then take turns.
 */
export function sharePools(cells: readonly Cell[], workers: number, trialsLeft: (cell: Cell) => number): PoolShare[][] {
  const turns: Cell[][][] = [];
  for (const group of groupByWorkers(cells)) {
    const turn = turns.find((groups) => [...groups, group].reduce((all, one) => all + leastFor(one), 0) <= workers);
    if (turn) turn.push(group);
    else turns.push([group]);
  }
  return turns.map((groups) => divide(groups, workers, trialsLeft));
}
