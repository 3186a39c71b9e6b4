// Warnings that are drawn from the saved trials, so that they stay true when a run is stopped, resumed or merged.
import type { Manifest } from './manifest.ts';
import type { Tally } from './tally.ts';

type Warnings = Pick<Manifest, 'warnings' | 'drawnWarnings'>;

function countApart(tally: Tally): number {
  return tally.count('attempts_overlapped') - (tally.sum('attempts_overlapped') ?? 0);
}

/** A race in which the winner was done before a rival began says nothing about the lock, however often it passes. */
export function hasFewOverlaps(tally: Tally): boolean {
  return countApart(tally) > tally.judged / 2 && tally.counts['multi-leader'] !== tally.judged;
}

function warnOfFewOverlaps(cells: readonly Tally[]): string[] {
  const found = new Map<string, string[]>();
  for (const tally of cells.filter(hasFewOverlaps)) {
    const { judged, sample } = tally;
    const { lock, experiment, fs, procs, cold } = sample;
    const remedy = cold ? 'run without --cold' : 'raise --procs or run on an idle machine with more cores';
    const advice = `on ${fs} with ${procs} processes. The other trials were no race, so they understate a flaw: ${remedy}, or let \`lockrace explore\` choose the order.`;
    const share = `${tally.count('attempts_overlapped') < judged ? 'at most ' : ''}${judged - countApart(tally)} of ${judged}`;
    found.set(advice, [...(found.get(advice) ?? []), `${share} of ${lock} in ${experiment}`]);
  }
  return [...found].map(([advice, where]) => {
    const more = where.length > 4 ? `, and ${where.length - 4} more cells` : '';
    return `Attempts overlapped in few trials (${where.slice(0, 4).join(', ')}${more}) ${advice}`;
  });
}

function warnOfUntriedCases(cells: readonly Tally[]): string[] {
  return cells
    .filter(({ lacksCases }) => lacksCases)
    .map(
      ({ sample: { experiment, lock, cases } }) =>
        `${experiment} has ${cases} cases for ${lock}; --trials ${cases} covers them all`,
    );
}

function warnOfTimeLimits(cells: readonly Tally[]): string[] {
  const affected = cells.filter((tally) => tally.count('waits_given_up') > 0);
  return [...new Set(affected.map(({ sample }) => sample.lock))].map((lock) => {
    const experiments = new Set(affected.flatMap(({ sample }) => (sample.lock === lock ? sample.experiment : [])));
    return `Waiters of ${lock} gave up while it was taken (${[...experiments].join(', ')}). That counted as a refusal and they asked again, so a gap may include their time limit.`;
  });
}

/** Replaces the warnings that were drawn from other trials. */
export function reviseWarnings({ warnings, drawnWarnings = [] }: Warnings, cells: readonly Tally[]): Warnings {
  const drawn = [...warnOfUntriedCases(cells), ...warnOfFewOverlaps(cells), ...warnOfTimeLimits(cells)];
  const kept = warnings.filter((warning) => !drawnWarnings.includes(warning));
  return { warnings: [...new Set([...kept, ...drawn])], drawnWarnings: drawn };
}
