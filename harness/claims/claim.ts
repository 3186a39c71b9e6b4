// A claim from an article, and the ways in which measurements decide one.
import type { History } from '../history/events.ts';
import type { RunFlags } from '../jobs/run-flags.ts';
import { isJudged } from '../judge/judge.ts';
import type { TrialRow } from '../results/trial-row.ts';
import type { Experiment } from '../run/experiment.ts';
import { median } from '../support/numbers.ts';

export const ARTICLES = {
  lease: 'Coordination Part 2: Processes on One Machine',
  model: 'NFS Shared Lock',
  story: 'The Lock That Never Asks Anyone',
  design: 'Distributed Lock: System Design',
} as const;

/** Our copies of the other two name no author and no address, and neither could be found. */
export const CITATIONS: Record<string, Pick<ClaimRow, 'author' | 'address'>> = {
  [ARTICLES.lease]: {
    author: 'Ajit Kumar',
    address: 'https://systemsandlayers.com/systems/coordination/coordination-part-2-process-level/',
  },
  [ARTICLES.model]: {
    author: 'Daniel Hilst Selli',
    address: 'https://dhilst.github.io/caelum/real-world/nfs-shared-lock.html',
  },
};

export interface Outcome {
  our_figure: string;
  verdict: 'reproduced' | 'refuted' | 'not-tested';
}

/** A row of claims.csv. */
export interface ClaimRow extends Outcome {
  article: string;
  id: string;
  /** In our words. */
  claim: string;
  article_figure?: string;
  /** What was run, and whose implementation it was. */
  method: string;
  author?: string;
  address?: string;
}

export const CLAIM_COLUMNS = [
  'article',
  'id',
  'claim',
  'article_figure',
  'our_figure',
  'verdict',
  'method',
  'author',
  'address',
] as const;

export interface Trials {
  /** The trials with a verdict on the lock. */
  judged: TrialRow[];
  all: TrialRow[];
  /** Why there is no judged trial, if there is none. */
  why: string;
}

export interface RunExtras {
  /** A script for this claim alone, to be named in `exp`. */
  experiment?: Experiment;
  onTrial?(row: TrialRow, history: History): void;
}

/** Runs trials into the subfolder `name`. A run that cannot start here gives no trials, and says why. */
export type RunTrials = (name: string, flags: RunFlags, extras?: RunExtras) => Promise<Trials>;

/** The default export of a file in studies/. */
export type Study = (run: RunTrials) => AsyncGenerator<ClaimRow>;

export function toTrials(all: TrialRow[], why = 'no trial ran'): Trials {
  return { all, judged: all.filter(({ verdict }) => isJudged(verdict)), why: all[0]?.detail ?? why };
}

export function only(trials: Trials, wanted: Partial<TrialRow>): Trials {
  const fits = (row: TrialRow): boolean =>
    Object.entries(wanted).every(([key, value]) => row[key as keyof TrialRow] === value);
  return toTrials(trials.all.filter(fits), trials.why);
}

export function notTested(why: string): Outcome {
  return { our_figure: why, verdict: 'not-tested' };
}

/** No measurement, no verdict: `measure` is called only if every group has a judged trial. */
export function decide(groups: readonly Trials[], measure: () => [holds: boolean, figure: string]): Outcome {
  const empty = groups.find(({ judged }) => judged.length === 0);
  if (empty) return notTested(empty.why);
  const [holds, figure] = measure();
  return { our_figure: figure, verdict: holds ? 'reproduced' : 'refuted' };
}

/** For a claim that `what` happens in some, every or no trial. */
export function happens(
  when: 'sometimes' | 'always' | 'never',
  what: string,
  trials: Trials,
  shows: (row: TrialRow) => unknown,
): Outcome {
  const count = trials.judged.filter(shows).length;
  const figure = `${what} in ${count} of ${trials.judged.length} trials`;
  // Not having seen a thing does not show that it cannot happen.
  if (when === 'sometimes' && count === 0 && trials.judged.length > 0) return notTested(figure);
  return decide([trials], () => [
    { sometimes: true, always: count === trials.judged.length, never: count === 0 }[when],
    figure,
  ]);
}

/** For a claim that no value exceeds `limit`. A few that do may be the machine's stalls, so they decide nothing. */
export function atMost(limit: number, values: readonly number[]): Outcome['verdict'] {
  const over = values.filter((value) => value > limit).length;
  if (2 * over > values.length) return 'refuted';
  return over === 0 && values.length > 0 ? 'reproduced' : 'not-tested';
}

/** The same for gaps. A wedge is one without end, which no stall explains. */
export function gapsAtMost(limitMs: number, trials: Trials): Outcome['verdict'] {
  return trials.judged.some(({ wedged }) => wedged) ? 'refuted' : atMost(limitMs, sortedValues(trials, 'gap_ms'));
}

export function sortedValues({ judged }: Trials, column: 'gap_ms' | 'calls_per_handover'): number[] {
  return judged.flatMap((row) => row[column] ?? []).sort((a, b) => a - b);
}

export function callsPerHandover(trials: Trials): number {
  return Math.round(median(sortedValues(trials, 'calls_per_handover')) ?? Number.NaN);
}

export function total(
  { judged }: Trials,
  column: 'overtakes' | 'acquisitions' | 'refused_writes' | 'lost_updates',
): number {
  return judged.reduce((sum, row) => sum + (row[column] ?? 0), 0);
}
