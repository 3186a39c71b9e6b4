// Running totals over trials. It keeps no rows, so a long run's memory stays flat.
import { type Finding, isJudged } from '../judge/judge.ts';
import type { TrialRow } from './trial-row.ts';

export class Tally {
  /** The first trial, for what all have in common. */
  readonly sample: TrialRow;
  /** Findings among judged trials; for the other three, trials with that verdict. */
  readonly counts: Record<Finding, number> = {
    'multi-leader': 0,
    damaged: 0,
    wedged: 0,
    error: 0,
    unsupported: 0,
    inconclusive: 0,
  };
  /** Why the first trial with each verdict got it. */
  readonly reasons: Partial<Record<TrialRow['verdict'], string>> = {};
  trials = 0;
  judged = 0;
  maxLeaders: number | undefined;
  private readonly gaps: number[] = [];

  constructor(sample: TrialRow) {
    this.sample = sample;
  }

  add(row: TrialRow): void {
    this.trials++;
    this.reasons[row.verdict] ??= row.detail;
    if (row.max_leaders !== undefined) this.maxLeaders = Math.max(this.maxLeaders ?? 0, row.max_leaders);
    if (!isJudged(row.verdict)) {
      this.counts[row.verdict as Finding]++;
      return;
    }
    this.judged++;
    this.counts['multi-leader'] += Number(row.multi_leader);
    this.counts.damaged += Number(row.damaged);
    this.counts.wedged += Number(row.wedged);
    if (row.gap_ms !== undefined) this.gaps.push(row.gap_ms);
  }

  sortedGaps(): readonly number[] {
    return this.gaps.sort((a, b) => a - b);
  }
}

/** Tallies by key, in order of first appearance. */
export class Tallies {
  private readonly byKey = new Map<string, Tally>();
  private readonly columns: readonly (keyof TrialRow)[];

  constructor(columns: readonly (keyof TrialRow)[]) {
    this.columns = columns;
  }

  add(row: TrialRow): void {
    const key = JSON.stringify(this.columns.map((column) => row[column]));
    const tally = this.byKey.get(key) ?? new Tally(row);
    this.byKey.set(key, tally);
    tally.add(row);
  }

  list(): Tally[] {
    return [...this.byKey.values()];
  }
}

/** One cell of the run's grid. */
export const CELL_KEY = ['experiment', 'lock', 'fs', 'procs', 'lease_ms'] as const;
/** One row of summary.csv. */
export const VARIANT_KEY = [...CELL_KEY, 'variant'] as const;
