import { isEntitled } from './entitlement.ts';
import type { HoldRecord, Interval } from './holds.ts';

export interface Leadership {
  maxLeaders: number;
  /** The contenders that were entitled together when there were most. */
  leaders: number[];
  /** The stretches with two or more entitled holders. */
  overlaps: Interval[];
}

/** Only strict overlap counts: at equal readings, ends come before starts. */
export function countLeaders(holds: readonly HoldRecord[]): Leadership {
  const edges = holds
    .flatMap(({ who, entitled }) =>
      entitled.flatMap(({ start, end }) => [
        { at: start, change: 1, who },
        { at: end, change: -1, who },
      ]),
    )
    .sort((a, b) => a.at - b.at || a.change - b.change);

  const current = new Set<number>();
  const overlaps: Interval[] = [];
  let leaders: number[] = [];
  let overlapStart = 0;
  for (const { at, change, who } of edges) {
    const before = current.size;
    if (change > 0) current.add(who);
    else current.delete(who);
    if (before === 1 && current.size === 2) overlapStart = at;
    if (before === 2 && current.size === 1) overlaps.push({ start: overlapStart, end: at });
    if (current.size > leaders.length) leaders = [...current];
  }
  // A hold too short to measure still had one leader.
  return { maxLeaders: Math.max(leaders.length, Math.min(holds.length, 1)), leaders, overlaps };
}

/**
 * A lease that had run out before acquire returned entitles its holder to nothing, so a lock that excludes nobody could
 * hide behind slowness. True if such a hold met another. `excused` were made slow on purpose.
 */
export function hasBlindOverlap(holds: readonly HoldRecord[], excused: ReadonlySet<number | undefined>): boolean {
  return holds.some(
    (blind) =>
      blind.entitled.length === 0 &&
      blind.start < blind.end &&
      !excused.has(blind.who) &&
      holds.some(
        (other) =>
          other.who !== blind.who && other.start < blind.end && blind.start < other.end && other.start < other.end,
      ),
  );
}

/** Whether the first overlap would not be one, had a holder's `renew()` not extended its lease. */
export function restsOnRenewal(holds: readonly HoldRecord[], [first]: readonly Interval[]): boolean {
  return holds.some(
    ({ renewedFrom = Number.POSITIVE_INFINITY, entitled }) =>
      first !== undefined && renewedFrom <= first.start && isEntitled(entitled, first.start),
  );
}
