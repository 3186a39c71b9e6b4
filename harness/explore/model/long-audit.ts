// An audit gives its subjects a few tries. This is the one schedule in which they get many, before a wedge is claimed.
import { nextInAudit } from './audit.ts';
import type { Rules } from './rules.ts';
import type { Teacher } from './search.ts';
import { type Audit, type Move, type State, stepOf } from './state.ts';

/**
 * More tries than any other audit has. Only then do a newcomer's long timers fire: they are not searched, so a lock that
 * they free is not wedged, but must not pass either.
 */
export const LONG_TIMERS_AFTER = 24;

/** After how many refusals somebody does get the lock, if that is what happens when the audit of `wedged` goes on. */
export async function findLateWin(
  wedged: State,
  tries: number,
  rules: Rules,
  teacher: Teacher,
): Promise<number | undefined> {
  const terms = { ...rules.terms, tries };
  const next = (state: State): Move[] => {
    const audit = state.audit as Audit;
    const hasGivenUp = audit.subjects.some((who) => stepOf(state, who).outcome === 'error');
    const move = hasGivenUp ? undefined : nextInAudit(state, audit, terms);
    return move ? [move] : [];
  };
  const [first] = next(wedged);
  const end = first && (await teacher.run(rules.model, wedged, first, { next }));
  return end?.audit?.isWon ? Math.max(...end.audit.subjects.map((who) => stepOf(end, who).refusals)) : undefined;
}
