// Hooked before the lock is loaded, so that a lock that keeps its own copy of `Date.now` reads the same clock.

let standIn: (() => number) | undefined;

export function hookDateNow(): void {
  const real = Date.now;
  Date.now = (): number => (standIn ?? real)();
}

/** Undefined brings the real clock back. */
export function replaceDateNow(read: (() => number) | undefined): void {
  standIn = read;
}
