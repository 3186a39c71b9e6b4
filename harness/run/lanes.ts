// Which trials may be under way on one site at once.
import { type Cell, countLanes } from './plan.ts';
import type { PoolShare } from './pool-sizes.ts';

/** Shares of a whole that add up to it may exceed it by rounding. */
const WHOLE = 1 + 1e-9;
/** One trial for this many lanes may begin without one. */
const LANES_PER_HEAD_START = 4;

/** One trial's hold on a lane. */
export interface Place {
  /** Resolves once it has the lane. */
  claim(): Promise<void>;
  vacate(): void;
}

/** Waiting for a lane ages a dead holder's lock, which must not carry it past a threshold that we do not know of. */
function mayBeginAlone({ experiment, lock }: Cell): boolean {
  return experiment.beginsAlone === true && lock.known.hasNoThreshold === true && !lock.service;
}

export class Lanes {
  private readonly poolOf: (cell: Cell) => PoolShare;
  private readonly contenders = new Map<PoolShare, number>();
  private readonly claims: { cell: Cell; admit(): void }[] = [];
  private busy = 0;
  private headStarts = 0;

  constructor(poolOf: (cell: Cell) => PoolShare) {
    this.poolOf = poolOf;
  }

  hasWorkersFor(cell: Cell): boolean {
    const pool = this.poolOf(cell);
    return (this.contenders.get(pool) ?? 0) + cell.procs <= pool.contenders;
  }

  /** Undefined if there is no room for a trial of `cell` now. Those that have begun come first. */
  enter(cell: Cell): Place | undefined {
    if (this.claims.length > 0 || !this.hasRoomFor(cell)) return undefined;
    let state: 'ahead' | 'in' | 'gone' = 'ahead';
    let claimed: Promise<void> | undefined;
    const move = (next: typeof state): void => {
      this.headStarts -= Number(state === 'ahead');
      const count = Number(next === 'in') - Number(state === 'in');
      state = next;
      this.occupy(cell, count);
    };
    const claim = (): Promise<void> =>
      (claimed ??= new Promise((resolve) => {
        this.claims.push({ cell, admit: (): void => resolve(state === 'ahead' ? move('in') : undefined) });
        this.admit();
      }));
    const vacate = (): void => {
      move('gone');
      this.admit();
    };
    if (++this.headStarts > countLanes(cell) / LANES_PER_HEAD_START || !mayBeginAlone(cell)) void claim();
    return { claim, vacate };
  }

  private hasRoomFor(cell: Cell): boolean {
    return this.hasWorkersFor(cell) && this.busy + 1 / countLanes(cell) <= WHOLE;
  }

  private admit(): void {
    while (this.claims[0] && this.hasRoomFor(this.claims[0].cell)) this.claims.shift()?.admit();
  }

  private occupy(cell: Cell, count: number): void {
    const pool = this.poolOf(cell);
    this.contenders.set(pool, (this.contenders.get(pool) ?? 0) + count * cell.procs);
    this.busy += count / countLanes(cell);
  }
}
