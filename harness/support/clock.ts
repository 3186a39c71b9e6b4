// Taken before any lock can replace it.
const readNs = process.hrtime.bigint;

/** Milliseconds on the kernel's monotonic clock, which all its processes share. `performance.now()` is per process. */
export function now(): number {
  return Number(readNs()) / 1e6;
}
