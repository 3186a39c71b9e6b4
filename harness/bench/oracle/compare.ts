// Holds the explorer's findings against the oracle's.
import { type Case, generateCases } from './cases.ts';
import { type Searched, withExplorer } from './explorer.ts';
import type { Truth } from './oracle.ts';
import { formatProblem } from './program.ts';

export interface Comparison extends Case {
  searched: Searched;
  /** The oracle's. */
  verdict: string;
  /** Empty if the two agree. */
  disagreements: string[];
}

function listFlaws({ facts }: Truth): string[] {
  return [...new Set([...facts].map((fact) => (fact === 'newcomer-error' ? 'error' : fact)))].sort();
}

/** `explore` reports no throw beside two leaders, and sends no more newcomers once it has found a wedge. */
function mustFindError({ facts }: Truth): boolean {
  return !facts.has('multi-leader') && (facts.has('error') || !facts.has('wedged'));
}

export function findDisagreements(truth: Truth, { end, detail, flaws, doubts }: Searched): string[] {
  const possible = listFlaws(truth);
  const required = possible.filter((flaw) => flaw !== 'error' || mustFindError(truth));
  return [
    ...required.filter((flaw) => !flaws.includes(flaw)).map((flaw) => `the explorer missed ${flaw}`),
    ...flaws.filter((flaw) => !possible.includes(flaw)).map((flaw) => `only the explorer found ${flaw}`),
    ...doubts,
    ...(end === 'exhausted' || end === 'stopped' ? [] : [`the search ended in ${end}: ${detail}`]),
  ];
}

export function formatDisagreement({ number, problem, verdict, disagreements }: Comparison): string {
  return [`lock ${number} is ${verdict}, but:`, ...disagreements, formatProblem(problem), JSON.stringify(problem)].join(
    '\n',
  );
}

/** Compares `count` locks on several sites at once, since a search spends much of its time waiting. */
export async function compareAll(
  { seed, count, sites }: { seed: number; count: number; sites: number },
  onComparison: (comparison: Comparison) => void,
): Promise<void> {
  const cases = generateCases(seed, count);
  const runSite = (): Promise<void> =>
    withExplorer(async (explore) => {
      // A throw closes the shared stream, which ends the other sites too.
      for (const one of cases) {
        const searched = await explore(one.problem);
        const verdict = listFlaws(one.truth).join(' and ') || 'sound';
        onComparison({ ...one, searched, verdict, disagreements: findDisagreements(one.truth, searched) });
      }
    });
  const results = await Promise.allSettled(Array.from({ length: sites }, runSite));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}
