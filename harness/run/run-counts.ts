// What an --invariant is told: how many runs did their work, and how many may or may not have.
import type { HistoryEvent } from '../history/events.ts';

/** Runs that exited 0, and whose background was still going when their contender was ended. */
function countCutInBackground(events: readonly HistoryEvent[]): number {
  const goingOn = new Map<number | undefined, number>();
  const add = (who: number | undefined, count: number): unknown => goingOn.set(who, (goingOn.get(who) ?? 0) + count);
  const killed = new Set<number | undefined>();
  let cut = 0;
  for (const event of events) {
    if (event.type === 'ended' && event.goesOn) add(event.who, 1);
    else if (event.type === 'discarded' || (event.type === 'fault' && ['kill', 'term'].includes(event.kind)))
      killed.add(event.who);
    // A worker may live just long enough to see its own signal end the background.
    else if (event.type === 'background-ended' && !killed.has(event.who)) add(event.who, -1);
    else if (event.type === 'exit') cut += goingOn.get(event.who) ?? 0;
  }
  return cut;
}

/** A run that a fault has reached may exit with any status, and may or may not have done its work. */
export function countRuns(events: readonly HistoryEvent[]): { done: number; killed: number } {
  const cut = countCutInBackground(events);
  const counts = { done: 0 - cut, killed: cut };
  const hit = new Set<number | undefined>();
  for (const event of events) {
    if (event.type === 'launched') counts.killed++;
    else if (
      (event.type === 'fault' && (event.kind === 'term' || event.kind === 'orphan')) ||
      (event.type === 'fired' && event.kind === 'errno')
    )
      hit.add(event.who);
    else if (event.type === 'ended') {
      const wasCutShort = hit.delete(event.who) || event.code === undefined;
      counts.done += Number(event.code === 0);
      counts.killed -= Number(event.code === 0 || !wasCutShort);
    }
  }
  return counts;
}
