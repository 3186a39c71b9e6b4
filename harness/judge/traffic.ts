// Throughput, waiting and fairness, for trials in which everyone takes the lock again and again.
import { eventsOf, type History, latest } from '../history/events.ts';
import { percentile } from '../support/numbers.ts';

export interface Traffic {
  acquisitions: number;
  acquisitionsPerSecond?: number;
  waitP50Ms?: number;
  waitP95Ms?: number;
  waitMaxMs?: number;
  /** Acquisitions that began after another contender was known to be waiting, and were granted before it. */
  overtakes?: number;
  callsPerHandover?: number;
}

interface Wait {
  began: number;
  queued?: number;
  granted: number;
  /** The earliest that the grant can have been read. */
  grantedFrom: number;
}

function findWaits({ events }: History): Wait[] {
  const waits: Wait[] = [];
  const open = new Map<number, Pick<Wait, 'began' | 'queued'>>();
  for (const event of events) {
    if (event.type === 'wanting') open.set(event.who, { began: event.t });
    if (event.type !== 'queued' && event.type !== 'acquired') continue;
    const wait = open.get(event.who);
    if (wait && event.type === 'queued') wait.queued ??= latest(event);
    else if (wait) {
      waits.push({ ...wait, granted: latest(event), grantedFrom: event.t });
      open.delete(event.who);
    }
  }
  return waits;
}

function countOvertakes(waits: readonly Wait[]): number {
  const later = waits.toSorted((a, b) => a.grantedFrom - b.grantedFrom);
  let longestWaiting = Number.POSITIVE_INFINITY;
  let overtakes = 0;
  // From the last grant back, keeping the earliest that anyone granted later was known to be waiting.
  for (const wait of waits.toSorted((a, b) => b.granted - a.granted)) {
    while ((later.at(-1)?.grantedFrom ?? Number.NEGATIVE_INFINITY) > wait.granted) {
      longestWaiting = Math.min(longestWaiting, later.pop()?.queued ?? longestWaiting);
    }
    if (longestWaiting < wait.began) overtakes++;
  }
  return overtakes;
}

/** Undefined if nobody was looping. */
export function judgeTraffic(history: History): Traffic | undefined {
  const wants = eventsOf(history, 'wanting');
  if (wants.length === 0) return undefined;
  const waits = findWaits(history);
  const lengths = waits.map(({ began, grantedFrom }) => grantedFrom - began).sort((a, b) => a - b);
  const start = wants.reduce((first, { t }) => Math.min(first, t), Number.POSITIVE_INFINITY);
  const ends = eventsOf(history, 'churned');
  const seconds = (ends.reduce((last, { t }) => Math.max(last, t), start) - start) / 1000;
  const calls = ends.reduce((sum, end) => sum + end.calls, 0);
  // A killed contender never reports its calls.
  const allCounted = ends.length === new Set(wants.map(({ who }) => who)).size;
  return {
    acquisitions: waits.length,
    acquisitionsPerSecond: seconds > 0 ? waits.length / seconds : undefined,
    waitP50Ms: percentile(lengths, 0.5),
    waitP95Ms: percentile(lengths, 0.95),
    waitMaxMs: lengths.at(-1),
    overtakes: waits.some(({ queued }) => queued !== undefined) ? countOvertakes(waits) : undefined,
    callsPerHandover: allCounted && calls > 0 && waits.length > 0 ? calls / waits.length : undefined,
  };
}
