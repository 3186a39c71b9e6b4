// The waits that a search ends for want of wake-ups, and that nobody has disturbed. Followed further, they may get somewhere.
import { roundOf } from './giving-up.ts';
import type { Rules } from './rules.ts';
import { type ContenderState, DEAD_HOLDER, isWaiting, lastMover, type State, stepOf } from './state.ts';

/** A third contender would multiply the kinds, and shows a waiter nothing that one rival cannot. */
const MOST_CONTENDERS = 2;

/** Undefined unless the last to move is at the end of such a wait. One beside a live holder has a schedule of its own. */
export function kindOfLoneWait(state: State, rules: Rules): string | undefined {
  const who = lastMover(state) ?? -1;
  const last = stepOf(state, who);
  if (state.audit || !isWaiting(last) || last.isCutShort || last.refusals <= rules.wakes) return undefined;
  const rivals = state.contenders.filter((one, other): one is ContenderState => one !== undefined && other !== who);
  const started = state.contenders.slice(0, DEAD_HOLDER).filter(Boolean).length;
  if (started > MOST_CONTENDERS || rivals.some(({ dead, step }) => !dead && step.holds)) return undefined;
  if (last.attempts > 1 || roundOf(state).some((one) => lastMover(one) !== who)) return undefined;
  // A later wake-up may look at anything, so every change counts.
  return `${last.life} ${state.pauses} ${rivals.map(({ dead }) => dead)} ${state.effects.map(({ life }) => life)}`;
}
