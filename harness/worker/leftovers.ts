// Whether a trial left anything behind in a warm worker. One that cannot be shown clean is replaced.
import fs from 'node:fs';
import timers from 'node:timers';

const { existsSync, readdirSync, statSync } = fs;
const FD_FOLDER = ['/proc/self/fd', '/dev/fd'].find(existsSync);

/** The worker's own timers: not counted as the lock's, and out of its reach. */
export const ownTimers = { setTimeout, setInterval, setImmediate, clearTimeout, clearInterval };

export function nextTurn(): Promise<void> {
  return new Promise((done) => ownTimers.setImmediate(done));
}

/** The lock's timers. Node does not list those that were unref'd, as heartbeats usually are. */
const started = new Set<{ _destroyed?: boolean }>();

function dropFinished(): void {
  for (const timer of started) if (timer._destroyed) started.delete(timer);
}

export function watchTimers(): void {
  for (const name of ['setTimeout', 'setInterval'] as const) {
    const watched = new Proxy(timers[name], {
      apply(original: typeof setInterval, self: unknown, args: unknown[]): unknown {
        const timer = Reflect.apply(original, self, args);
        if (started.size % 1024 === 1023) dropFinished();
        started.add(timer);
        return timer;
      },
    });
    Object.assign(timers, { [name]: watched });
    Object.assign(globalThis, { [name]: watched });
  }
}

function countDescriptors(): number {
  if (!FD_FOLDER) return 0;
  // Linux 6.2 and later give the count as the folder's size, which is much cheaper than listing it.
  return (process.platform === 'linux' && statSync(FD_FOLDER).size) || readdirSync(FD_FOLDER).length;
}

/** Counts of timers, pending requests and handles, descriptors, and listeners on the process. */
export function takeStock(): number[] {
  dropFinished();
  return [
    started.size,
    process.getActiveResourcesInfo().length,
    countDescriptors(),
    process.eventNames().reduce((sum: number, name) => sum + process.listenerCount(name), 0),
  ];
}

export function isAt(baseline: readonly number[]): boolean {
  return takeStock().every((count, index) => count <= (baseline[index] ?? 0));
}

export async function isBackTo(baseline: readonly number[]): Promise<boolean> {
  // Handles that were just closed take a turn or two of the event loop to go.
  for (let turn = 0; turn < 3; turn++) {
    if (isAt(baseline)) return true;
    await new Promise((done) => ownTimers.setTimeout(done, 1));
  }
  return false;
}

/** Something of the lock's own is under way, and will come back by itself. */
export function expectsWake(): boolean {
  return process
    .getActiveResourcesInfo()
    .some((kind) => /^(Timeout|Immediate|ProcessWrap|MessagePort|FSReq)/.test(kind));
}
