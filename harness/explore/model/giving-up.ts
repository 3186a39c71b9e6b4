// A waiter may give up. But if it sleeps until then on a free lock, its time limit may be hiding a lost wake-up.
import { PART_AFTER_LAST_LOOK } from '../../judge/time-limits.ts';
import { isAtRest, isBefore, isWaiting, lastMover, type State, stepOf, trailOf } from './state.ts';

type Trail = ReturnType<typeof trailOf>;

/** The states since the last to move began its acquire. */
export function roundOf(state: State): Trail {
  const who = lastMover(state) ?? -1;
  const trail = trailOf(state);
  return trail.slice(
    trail.findLastIndex((one) => lastMover(one) === who && isBefore(stepOf(one.parent, who), 'acquire')),
  );
}

function isFree({ contenders }: State, waiter: number): boolean {
  return contenders.every((one, who) => !one || who === waiter || (!one.dead && isAtRest(one.step)));
}

/** Whether the last to move has given up on a free lock, at the end of a sleep that was most of its wait. */
export function hasOverslept(state: State): boolean {
  const who = lastMover(state) ?? -1;
  const last = stepOf(state, who);
  if (last.outcome !== 'refused' || isWaiting(last) || state.contenders[who]?.hasStoodStill) return false;
  const round = roundOf(state);
  const isWake = (one: Trail[number]): boolean => lastMover(one) === who && isWaiting(stepOf(one.parent, who));
  const lastWake = round.findLastIndex(isWake);
  if (lastWake < 0 || !round.slice(lastWake).every((one) => isFree(one, who))) return false;
  const own = round.slice(0, lastWake + 1).filter((one) => lastMover(one) === who);
  const sleptMs = (part: Trail): number => part.reduce((sum, one) => sum + (stepOf(one, who).sleptMs ?? 0), 0);
  return sleptMs(own.slice(own.findLastIndex((one) => !isWake(one)) + 1)) > PART_AFTER_LAST_LOOK * sleptMs(own);
}
