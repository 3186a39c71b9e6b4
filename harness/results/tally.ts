// Running totals over trials. It keeps no rows, so a long run's memory stays flat.
import { type Finding, isJudged } from '../judge/judge.ts';
import { median, percentile } from '../support/numbers.ts';
import { medianRanks } from './interval.ts';
import type { TrialRow } from './trial-row.ts';

const MEASURES = [
  'gap_ms',
  'accepted_writes',
  'refused_writes',
  'lost_updates',
  'out_of_order_writes',
  'evicted',
  'acquisitions',
  'acquisitions_per_s',
  'wait_p50_ms',
  'wait_p95_ms',
  'wait_max_ms',
  'overtakes',
  'calls_per_handover',
  'gap_low_ms',
  'gap_high_ms',
  'attempts_overlapped',
  'waits_given_up',
] as const;
type Measure = (typeof MEASURES)[number];

export class Tally {
  /** The first trial, for what all have in common. */
  readonly sample: TrialRow;
  /** Findings among judged trials; for the other three, trials with that verdict. */
  readonly counts: Record<Finding, number> = {
    'multi-leader': 0,
    damaged: 0,
    dropped: 0,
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
  private readonly variants = new Set<string>();
  /** Of judged trials. */
  private readonly values: Partial<Record<Measure, number[]>> = {};

  constructor(sample: TrialRow) {
    this.sample = sample;
  }

  add(row: TrialRow): void {
    this.trials++;
    this.variants.add(row.variant);
    this.reasons[row.verdict] ??= row.detail;
    if (row.max_leaders !== undefined) this.maxLeaders = Math.max(this.maxLeaders ?? 0, row.max_leaders);
    if (!isJudged(row.verdict)) {
      this.counts[row.verdict as Finding]++;
      return;
    }
    this.judged++;
    this.counts['multi-leader'] += Number(row.multi_leader);
    this.counts.damaged += Number(row.damaged);
    this.counts.dropped += Number(row.dropped);
    this.counts.wedged += Number(row.wedged);
    for (const measure of MEASURES) {
      if (row[measure] !== undefined) (this.values[measure] ??= []).push(Number(row[measure]));
    }
  }

  /** For a whole cell: some of its experiment's cases have had no trial. */
  get lacksCases(): boolean {
    return this.variants.size < (this.sample.cases ?? 1);
  }

  /** It is known of every judged trial that its attempts came one after another. Even no lock would have passed. */
  get lacksRace(): boolean {
    return (
      this.judged > 0 && this.count('attempts_overlapped') === this.judged && this.sum('attempts_overlapped') === 0
    );
  }

  sortedGaps(): readonly number[] {
    return this.sorted('gap_ms');
  }

  /** The least and the most that a percentile of the gaps can be. They are equal where gaps were measured. */
  gapBounds(share: number): [low: number, high: number] | undefined {
    const [low, high] = [this.sorted('gap_low_ms'), this.sorted('gap_high_ms')].map((gaps) =>
      share === 0.5 ? median(gaps) : percentile(gaps, share),
    );
    return low === undefined || high === undefined ? undefined : [low, high];
  }

  /** A 95% interval for the median gap. It takes in what the clocks leave open. */
  gapInterval(): [low: number, high: number] | undefined {
    const [low, high] = medianRanks(this.recovered) ?? [];
    if (low === undefined || high === undefined) return undefined;
    return [this.sorted('gap_low_ms')[low] as number, this.sorted('gap_high_ms')[high] as number];
  }

  /** Judged trials that have a gap. */
  get recovered(): number {
    return this.count('gap_high_ms');
  }

  /** How many judged trials have a value. */
  count(measure: Measure): number {
    return this.values[measure]?.length ?? 0;
  }

  sum(measure: Measure): number | undefined {
    return this.values[measure]?.reduce((total, value) => total + value, 0);
  }

  median(measure: Measure): number | undefined {
    return median(this.sorted(measure));
  }

  sorted(measure: Measure): readonly number[] {
    return this.values[measure]?.sort((a, b) => a - b) ?? [];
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
    const tally = this.find(row) ?? new Tally(row);
    this.byKey.set(this.keyOf(row), tally);
    tally.add(row);
  }

  /** The tally that `row` belongs in. */
  find(row: Partial<TrialRow>): Tally | undefined {
    return this.byKey.get(this.keyOf(row));
  }

  list(): Tally[] {
    return [...this.byKey.values()];
  }

  private keyOf(row: Partial<TrialRow>): string {
    return JSON.stringify(this.columns.map((column) => row[column]));
  }
}

/** One cell of the run's grid. */
export const CELL_KEY = ['experiment', 'lock', 'fs', 'procs', 'lease_ms', 'watch_ms'] as const;
/** The watch interval follows the lease, unless it was swept by itself. */
export function sweepsWatch(rows: readonly TrialRow[]): boolean {
  const watches = new Map<string, number>();
  return rows.some((row) => {
    const key = JSON.stringify([row.experiment, row.lock, row.fs, row.lease_ms]);
    return (watches.get(key) ?? watches.set(key, row.watch_ms).get(key)) !== row.watch_ms;
  });
}

/** One row of summary.csv. */
export const VARIANT_KEY = [...CELL_KEY, 'variant'] as const;
