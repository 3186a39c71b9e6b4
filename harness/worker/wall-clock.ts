// The wall clock that the lock sees. Monotonic clocks and file times stay true, as they do on a client of a file server.

let offsetMs = 0;

export function setWallClockOffset(ms: number): void {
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
}
