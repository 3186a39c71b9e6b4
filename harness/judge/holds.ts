// Turns events into intervals that lie inside the true holds. Delay can only shrink them, so an overlap is a proof.
import { type History, type HistoryEvent, HOLDER_GONE, latest, type TrialHeader } from '../history/events.ts';

export interface Interval {
  start: number;
  end: number;
}

/** `start` to `end` is the time in which the contender believed that it held. */
export interface HoldRecord extends Interval {
  who: number;
  token?: number;
  /** The parts of that time in which nobody else was allowed to hold. */
  entitled: Interval[];
}

interface OpenHold {
  who: number;
  start: number;
  token?: number;
  grants: Interval[];
  /** The last reading that shows the worker alive and holding. */
  lastSeen: number;
  /** The first order to let go, or signal to die. */
  toldAt: number;
}

/** Locks read wall clocks and file times that tick as coarsely as this, so their leases may end this much sooner. */
const CLOCK_TICK_MS = 10;

function deadlineAfter(since: number, { expires, leaseMs }: TrialHeader): number {
  return expires ? since + leaseMs - CLOCK_TICK_MS : Number.POSITIVE_INFINITY;
}

function extend(hold: OpenHold, event: HistoryEvent & { type: 'renewed' }, header: TrialHeader): void {
  const end = deadlineAfter(event.since, header);
  const current = hold.grants.at(-1);
  if (current && latest(event) <= current.end) current.end = Math.max(current.end, end);
  // A late heartbeat may have touched a successor's file. Only the lock's own word starts a new grant.
  else if (!event.heartbeat) hold.grants.push({ start: latest(event), end });
}

/** Whatever was granted stops at `at`. Only a later renewal entitles the holder again. */
function doubt(hold: OpenHold, at: number): void {
  for (const grant of hold.grants) grant.end = Math.min(grant.end, at);
}

function close({ who, start, token, grants, toldAt }: OpenHold, at: number): HoldRecord {
  const end = Math.max(start, Math.min(at, toldAt));
  const entitled = grants
    .map((grant) => ({ start: grant.start, end: Math.min(grant.end, end) }))
    .filter((grant) => grant.start < grant.end);
  return { who, token, start, end, entitled };
}

function tellsToGo(event: HistoryEvent): boolean {
  if (event.type === 'fault') return event.kind === 'kill' || event.kind === 'term';
  return event.type === 'release-ordered' || event.type === 'discarded';
}

/** Applies one event to a hold, and returns the reading that ends it, if any. */
function apply(hold: OpenHold, event: HistoryEvent, header: TrialHeader): number | undefined {
  switch (event.type) {
    case 'releasing':
      return event.t;
    case 'lost':
      doubt(hold, event.since);
      return event.t;
    case 'exit': {
      // Only a death that the runner caused has a known earliest time.
      const caused = event.signal === 'SIGKILL' || event.signal === 'SIGTERM';
      return caused && Number.isFinite(hold.toldAt) ? hold.toldAt : hold.lastSeen;
    }
    case 'error':
      doubt(hold, event.since);
      return undefined;
    case 'renewed':
      extend(hold, event, header);
      hold.lastSeen = Math.max(hold.lastSeen, event.t);
      return undefined;
    default:
      return undefined;
  }
}

/** Every hold of a trial, in order of their starts. */
export function findHolds({ header, events }: History): HoldRecord[] {
  const holds: HoldRecord[] = [];
  const open = new Map<number, OpenHold>();
  const never = Number.POSITIVE_INFINITY;
  /** A signal can overtake the report of an acquisition, and still ends it. */
  const signalledAt = new Map<number, number>();

  for (const event of events) {
    if (!('who' in event) || event.who === undefined) continue;
    const { who } = event;
    const hold = open.get(who);
    if (event.type === 'error' && event.code === HOLDER_GONE) {
      // Its lock may have been free ever since it answered, even if the release was what found it gone.
      if (hold) hold.grants = [];
      else if (event.phase === 'release') holds.findLast((last) => last.who === who)?.entitled.splice(0);
    }
    if (tellsToGo(event)) {
      if (hold) hold.toldAt = Math.min(hold.toldAt, event.t);
      if (event.type !== 'release-ordered' && !signalledAt.has(who)) signalledAt.set(who, event.t);
    } else if (event.type === 'acquired') {
      const start = latest(event);
      const grants = [{ start, end: deadlineAfter(event.since, header) }];
      const toldAt = signalledAt.get(who) ?? never;
      if (hold) holds.push(close(hold, hold.lastSeen));
      open.set(who, { who, start, token: event.token, grants, lastSeen: start, toldAt });
    } else if (hold) {
      const end = apply(hold, event, header);
      if (end === undefined) continue;
      holds.push(close(hold, end));
      open.delete(who);
    }
  }
  for (const hold of open.values()) holds.push(close(hold, hold.lastSeen));
  return holds.sort((a, b) => a.start - b.start);
}

/** How long a holder went on believing while it was not entitled. Unavoidable for a lease, so never a verdict. */
export function staleBeliefMs({ start, end, entitled }: HoldRecord): number {
  return Math.max(0, end - start - entitled.reduce((sum, part) => sum + part.end - part.start, 0));
}
