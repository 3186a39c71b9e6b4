// What a search has shown, given what each of its shares has.
import { describePass, type SearchEnd } from '../conclusion.ts';
import type { ShareEnd } from './messages.ts';

/** The first that any share has come to stands for all. */
const GRAVEST_FIRST: readonly SearchEnd['end'][] = ['error', 'unsupported', 'stopped', 'budget', 'exhausted'];
const DIFFERENT_TREES = 'the lock does different things in the same schedule, from one core to another';

export function joinEnds(ends: readonly ShareEnd[]): SearchEnd {
  const endings = ends.map(({ ending }) => ending);
  const rank = ({ end }: SearchEnd): number => GRAVEST_FIRST.indexOf(end);
  const gravest = endings.toSorted((a, b) => rank(a) - rank(b))[0] as SearchEnd;
  if (gravest.end !== 'budget' && gravest.end !== 'exhausted') return gravest;
  const joined = {
    ...gravest,
    assumed: [...new Set(endings.flatMap(({ assumed = [] }) => assumed))],
    untried: [...new Set(endings.flatMap(({ untried = [] }) => untried))],
    keepsExclusion: endings.every(({ keepsExclusion }) => keepsExclusion),
    recoversLate: endings.some(({ recoversLate }) => recoversLate),
    mayNeedLongerPause: endings.some(({ mayNeedLongerPause }) => mayNeedLongerPause),
  };
  const claimsAnything = joined.end === 'exhausted' || joined.keepsExclusion;
  if (claimsAnything && new Set(ends.map(({ parts }) => parts.join())).size > 1)
    return { ...joined, end: 'budget', detail: DIFFERENT_TREES, keepsExclusion: false, covered: [] };
  return joined.scope ? { ...joined, detail: describePass(joined.scope, joined.assumed) } : joined;
}
