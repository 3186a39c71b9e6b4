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
