// The wall clock that the lock sees. Monotonic clocks and file times stay true, as they do on a client of a file server.
import { CLOCK_OFFSET } from './protocol.ts';

const firstOffsetMs = Number(process.env[CLOCK_OFFSET] ?? 0);
let offsetMs = firstOffsetMs;

/** By default, back to what it was when the process started. */
export function setWallClockOffset(ms: number = firstOffsetMs): void {
  offsetMs = ms;
}

export function wallClockOffset(): number {
  return offsetMs;
}

/** Call before the lock is loaded, so that a lock that keeps its own copy of `Date.now` is shifted too. */
export function installWallClock(): void {
  const RealDate = Date;
  const realNow = Date.now;
  Date.now = (): number => realNow() + offsetMs;
  globalThis.Date = new Proxy(RealDate, {
    construct: (target: DateConstructor, args: unknown[], derived: NewableFunction): object =>
      Reflect.construct(target, args.length === 0 ? [Date.now()] : args, derived),
    apply: (): string => new RealDate(Date.now()).toString(),
  });
  RealDate.prototype.constructor = Date;
  // The wall clock's reading at the start, which no later step changes.
  if (firstOffsetMs !== 0)
    Object.defineProperty(performance, 'timeOrigin', { value: performance.timeOrigin + firstOffsetMs });
}
