// Taken before any lock can replace it.
const { hrtime } = process;

/** Set for a process in a time namespace, to the seconds by which its monotonic clock is behind the kernel's. */
export const CLOCK_LAG = 'LOCKRACE_CLOCK_LAG';

const lagSeconds = Number(process.env[CLOCK_LAG] ?? 0);

/** Milliseconds on the kernel's monotonic clock, which all its processes share. `performance.now()` is per process. */
export function now(): number {
  const reading = hrtime();
  // To the microsecond, which keeps order: more digits would be slow to write and to parse.
  return ((reading[0] + lagSeconds) * 1e6 + Math.floor(reading[1] / 1000)) / 1000;
}
