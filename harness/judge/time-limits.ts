// A waiter that gives up on a lock that is taken has only been refused. One that gives up on a free lock has failed.
import type { EventOf, HistoryEvent } from '../history/events.ts';

/** With pauses that double, a waiter's last look comes just before the middle of its wait. */
export const PART_AFTER_LAST_LOOK = 2 / 3;

/** Whether the lock may stay taken after it, with nobody left who would free it. */
function mayAbandon(event: HistoryEvent): boolean {
  if (event.type === 'fault') return event.kind !== 'term';
  if (event.type === 'error') return event.injected === true || event.phase === 'release';
  return event.type === 'held' || event.type === 'lost' || event.type === 'discarded';
}

/** The throws that are no failures. */
export function findTimeLimits(events: readonly HistoryEvent[]): Set<HistoryEvent> {
  const limits = new Set<HistoryEvent>();
  const holders = new Set<number>();
  const paused = new Set<number | undefined>();
  let isAbandoned = false;
  let freedAt = Number.NEGATIVE_INFINITY;

  const wasTaken = ({ since, t }: EventOf<'error'>): boolean =>
    holders.size > 0 ||
    isAbandoned ||
    t - freedAt < PART_AFTER_LAST_LOOK * (t - since) ||
    // A winner may take its time to say so.
    events.some((one) => one.type === 'acquired' && one.since < t && t <= one.t);

  for (const event of events) {
    if (event.type === 'acquired') {
      holders.add(event.who);
      paused.delete(event.who);
      isAbandoned = false;
    } else if (event.type === 'released' || event.type === 'lost' || event.type === 'exit') {
      if (!holders.delete(event.who)) continue;
      freedAt = event.t;
      isAbandoned ||= event.type === 'exit';
    } else if (event.type === 'fault' && event.kind === 'pause') paused.add(event.who);
    else if (event.type === 'error' && event.phase === 'release') holders.delete(event.who);
    else if (event.type === 'error' && event.mayBeTimeLimit && (paused.has(event.who) || wasTaken(event)))
      limits.add(event);
    isAbandoned ||= mayAbandon(event);
  }
  return limits;
}
