// Whether anyone took over after a fault, and how soon.
import { eventsOf, type History, type HistoryEvent } from '../history/events.ts';
import { formatDuration } from '../support/duration.ts';
import type { HoldRecord, Interval } from './holds.ts';

export interface Recovery {
  /** From the reading before the fault to the successor's start. */
  gap?: Interval;
  wedge?: string;
  /** Nobody took over, but the history does not prove that the lock is to blame. */
  doubt?: string;
}

function someoneHolds(events: readonly HistoryEvent[]): boolean {
  const holders = new Set<number>();
  for (const event of events) {
    if (event.type === 'acquired') holders.add(event.who);
    else if (event.type === 'released' || event.type === 'lost' || event.type === 'exit') holders.delete(event.who);
    else if (event.type === 'error' && event.phase === 'release') holders.delete(event.who);
  }
  return holders.size > 0;
}

/** `events` end where the runner gave up waiting. */
function excuse(events: readonly HistoryEvent[], { header }: History): string | undefined {
  const deadlineIndex = events.findLastIndex((event) => event.type === 'deadline');
  const deadline = events[deadlineIndex];
  if (!deadline || !events.slice(deadlineIndex).some((event) => event.type === 'refused')) {
    return 'no live contender tried after the deadline';
  }
  const before = events.slice(0, deadlineIndex);
  const exited = new Set(before.flatMap((event) => (event.type === 'exit' ? [event.who] : [])));
  const faults = before.filter((event) => event.type === 'fault');
  if (faults.some(({ kind, who = -1 }) => (kind === 'kill' || kind === 'term') && !exited.has(who))) {
    return 'the victim had not been reaped by the deadline';
  }
  if (someoneHolds(events)) return 'the holder was still alive at the deadline';
  if (events.findLast(({ type }) => type === 'outage' || type === 'outage-over')?.type === 'outage') {
    return 'the experiment still kept away what recovery needs';
  }
  const waitedMs = deadline.t - (faults.at(-1)?.t ?? Number.NEGATIVE_INFINITY);
  if (waitedMs < (header.expires ? header.leaseMs + header.watchMs : 0) + (header.slackMs ?? 0)) {
    return 'the wait ended before the lease or a cache could run out; raise --wedge-after';
  }
  return undefined;
}

export function judgeRecovery(history: History, holds: readonly HoldRecord[]): Recovery {
  const fault = eventsOf(history, 'fault').findLast((event) => event.startsGap);
  const gaveUp = history.events.findIndex((event) => event.type === 'gave-up');
  if (gaveUp >= 0) {
    const doubt = excuse(history.events.slice(0, gaveUp), history);
    if (doubt) return { doubt };
    const wait = formatDuration(history.header.wedgeAfterMs);
    return { wedge: fault ? `no successor within ${wait} of ${fault.label}` : `nobody got the lock within ${wait}` };
  }
  const successor = fault && holds.find(({ who, start }) => who !== fault.who && start >= fault.t);
  return fault && successor ? { gap: { start: fault.t, end: successor.start } } : {};
}
