// Whether anyone took over after a fault, and how soon.
import { type EventOf, eventsOf, type History, type HistoryEvent } from '../history/events.ts';
import { formatDuration } from '../support/duration.ts';
import type { HoldRecord, Interval } from './holds.ts';

export interface Recovery {
  /** From the reading before the fault to the successor's start. Only if both were read on one clock. */
  gap?: Interval;
  /** The least and the most that the gap can have been. They are equal if there is a `gap`. */
  gapBoundsMs?: [low: number, high: number];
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

/** What points to the call that caused a wedge. */
function describeTraces(history: History, fault: EventOf<'fault'> | undefined, left: string[] | undefined): string {
  const call = fault && eventsOf(history, 'call').findLast(({ who }) => who === fault.who);
  const last = call
    ? `; the victim's last finished call, in ${call.phase}: ${call.name} ${call.path}, ${call.result}`
    : '';
  return `${last}${left?.length ? `; left behind: ${left.join(', ')}` : ''}`;
}

function measureGap(history: History, fault: EventOf<'fault'>, successor: HoldRecord): Recovery {
  const { who, start } = successor;
  const report = eventsOf(history, 'acquired').find((event) => event.who === who && event.by === start);
  const highMs = start - fault.t;
  if (report) return { gapBoundsMs: [Math.max(0, report.t - fault.t), highMs] };
  return { gap: { start: fault.t, end: start }, gapBoundsMs: [highMs, highMs] };
}

export function judgeRecovery(history: History, holds: readonly HoldRecord[]): Recovery {
  const fault = eventsOf(history, 'fault').findLast((event) => event.startsGap);
  const gaveUp = history.events.findIndex((event) => event.type === 'gave-up');
  if (gaveUp >= 0) {
    const doubt = excuse(history.events.slice(0, gaveUp), history);
    if (doubt) return { doubt };
    const wait = formatDuration(history.header.wedgeAfterMs);
    const isCause = fault && !holds.some(({ who, start }) => who !== fault.who && start >= fault.t);
    const wedge = isCause ? `no successor within ${wait} of ${fault.label}` : `nobody got the lock within ${wait}`;
    const { left, stranded } = history.events[gaveUp] as EventOf<'gave-up'>;
    if (stranded) return { wedge: `a waiter was never woken, though nobody held the lock for ${wait}` };
    return { wedge: wedge + describeTraces(history, isCause ? fault : undefined, left) };
  }
  const successor = fault && holds.find(({ who, start }) => who !== fault.who && start >= fault.t);
  return fault && successor ? measureGap(history, fault, successor) : {};
}
