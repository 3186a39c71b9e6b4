// How old a lock is made, when its threshold for staleness is not known.

const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 60 * 60_000, 24 * 60 * 60_000];

/** Past any threshold that a lock is likely to have. Not round, as a lock may read just the hour or the minute. */
export const OLDEST_MS: number = 35 * DAY + 11 * HOUR + 47 * MINUTE + 43 * SECOND;

/** A finding is given the first of these pauses that shows it. Each is a little over a round figure. */
export const AGES_MS: readonly number[] = [
  12 * SECOND,
  35 * SECOND,
  70 * SECOND,
  6 * MINUTE,
  11 * MINUTE,
  65 * MINUTE,
  25 * HOUR,
  8 * DAY,
];
