// Who is entitled to the lock, and when. The judge and the explorer both ask here.

export interface Interval {
  start: number;
  end: number;
}

export interface LeaseTerms {
  expires: boolean;
  leaseMs: number;
}

/** Something that bears on a holder's right. It began at `since`, and was known by `at`. */
export interface Standing {
  /** A `heartbeat` is a renewal that was only seen in the calls. After an `error` nothing is known. */
  claim: 'acquired' | 'renewed' | 'heartbeat' | 'lost' | 'error';
  since: number;
  at: number;
}

/** Locks read wall clocks and file times that tick as coarsely as this, so their leases may end this much sooner. */
const CLOCK_TICK_MS = 10;

/** The stretches in which a holder is entitled, if it goes on holding: those so far, as `standing` changes them. */
export function entitle(grants: readonly Interval[], { claim, since, at }: Standing, terms: LeaseTerms): Interval[] {
  // Only a later renewal entitles the holder again.
  if (claim === 'lost' || claim === 'error')
    return grants.map(({ start, end }) => ({ start, end: Math.min(end, since) }));
  const end = terms.expires ? since + terms.leaseMs - CLOCK_TICK_MS : Number.POSITIVE_INFINITY;
  if (claim === 'acquired') return [{ start: at, end }];
  const current = grants.at(-1);
  if (current && at <= current.end) return grants.with(-1, { start: current.start, end: Math.max(current.end, end) });
  // A late heartbeat may have touched a successor's file. Only the lock's own word starts a new grant.
  return claim === 'heartbeat' ? [...grants] : [...grants, { start: at, end }];
}

export function isEntitled(grants: readonly Interval[], time: number): boolean {
  return grants.some(({ start, end }) => start <= time && time < end);
}
