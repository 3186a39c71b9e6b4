// Turns events into intervals that lie inside the true holds. Delay can only shrink them, so an overlap is a proof.
import { type History, type HistoryEvent, HOLDER_GONE, latest, type TrialHeader } from '../history/events.ts';
import { entitle, type Interval, type Standing } from './entitlement.ts';

export type { Interval };

/** `start` to `end` is the time in which the contender believed that it held. */
export interface HoldRecord extends Interval {
  who: number;
  token?: number;
  /** The parts of that time in which nobody else was allowed to hold. */
  entitled: Interval[];
  /** If its `renew()` returned true: when its first lease would have ended without that. */
  renewedFrom?: number;
}

interface OpenHold {
  who: number;
  start: number;
  token?: number;
  grants: Interval[];
  renewedFrom?: number;
  /** The last reading that shows the worker alive and holding. */
  lastSeen: number;
  /** The first order to let go, or signal to die. */
  toldAt: number;
}

function close({ who, start, token, grants, renewedFrom, toldAt }: OpenHold, at: number): HoldRecord {
  const end = Math.max(start, Math.min(at, toldAt));
  const entitled = grants
    .map((grant) => ({ start: grant.start, end: Math.min(grant.end, end) }))
    .filter((grant) => grant.start < grant.end);
  return { who, token, start, end, entitled, renewedFrom };
}

function tellsToGo(event: HistoryEvent): boolean {
  if (event.type === 'fault') return event.kind === 'kill' || event.kind === 'term' || event.endsHold === true;
  return event.type === 'release-ordered' || event.type === 'discarded';
}

/** Applies one event to a hold, and returns the reading that ends it, if any. */
function apply(hold: OpenHold, event: HistoryEvent, header: TrialHeader): number | undefined {
  const note = (claim: Standing['claim'], since: number): void => {
    hold.grants = entitle(hold.grants, { claim, since, at: latest(event) }, header);
  };
  switch (event.type) {
    case 'releasing':
      return event.t;
    case 'lost':
      note(event.type, event.since);
      return event.t;
    case 'exit': {
      // Only a death that the runner caused has a known earliest time.
      const caused = event.signal === 'SIGKILL' || event.signal === 'SIGTERM';
      return caused && Number.isFinite(hold.toldAt) ? hold.toldAt : hold.lastSeen;
    }
    case 'error':
      note(event.type, event.since);
      return undefined;
    case 'handling':
      hold.lastSeen = Math.max(hold.lastSeen, event.t);
      return undefined;
    case 'renewed':
      if (!event.heartbeat) hold.renewedFrom ??= hold.grants[0]?.end;
      note(event.heartbeat ? 'heartbeat' : 'renewed', event.since);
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
      const grants = entitle([], { claim: 'acquired', since: event.since, at: start }, header);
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
