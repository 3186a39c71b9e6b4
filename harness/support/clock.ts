// Taken before any lock can replace it.
const { hrtime } = process;

/** Milliseconds on the kernel's monotonic clock, which all its processes share. `performance.now()` is per process. */
export function now(): number {
  const reading = hrtime();
  return reading[0] * 1000 + reading[1] / 1e6;
}
