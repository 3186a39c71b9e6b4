// What an `acquire()` that has not returned is doing: being kept out, asleep, or waiting with nothing to wake it.
import { createHook } from 'node:async_hooks';
import { now } from '../support/clock.ts';
import { expectsWake, ownTimers } from './leftovers.ts';
import { addTap } from './node/intercept/steps.ts';
import type { Wait } from './program/parts.ts';
import type { WaitOrder, WaitState } from './protocol.ts';

const POLL_MS = 10;
/** A lock that looks by other means than node:fs shows only its sleeps. A few could be no more than a delay. */
const SLEEPS_PER_LOOK = 4;
/** A timer this long may be what ends the wait, whatever is polled meanwhile. */
const LONG_SLEEP_MS = 500;

interface Timer {
  _destroyed: boolean;
  _idleTimeout: number;
}

export class WaitObserver implements Wait {
  isQueued = false;

  private calls = 0;
  private returns = 0;
  private sleeps = 0;
  private isOver = false;
  /** With `fs.watchFile`, whose timer is Node's own. */
  private pollsFile = false;
  private readonly longTimers = new Set<Timer>();
  private readonly watchMs: number;
  private readonly untap = addTap({
    before: (): undefined => void this.calls++,
    after: (): void => void this.returns++,
  });
  /** Only a hook sees the timers of node:timers/promises. */
  private readonly hook = createHook({
    init: (_: number, type: string, __: number, timer: Timer): void => this.onResource(type, timer),
  });

  /** Make it as the acquire begins. */
  constructor(watchMs: number, watchesTimers: boolean) {
    this.watchMs = watchMs;
    if (watchesTimers) this.hook.enable();
  }

  stop(): void {
    this.isOver = true;
    this.hook.disable();
    this.untap();
  }

  observe({ looks: wanted, patienceMs, trustsQueued }: WaitOrder): Promise<WaitState> | WaitState {
    if (trustsQueued && this.isQueued) return 'looking';
    const [start, returnsBefore] = [now(), this.returns];
    let [looks, counted, busyAt] = [0, this.returns, start];
    const conclude = (sleeps: number): WaitState | undefined => {
      if (this.isOver) return 'over';
      if (looks >= wanted) return this.sleepsLong() ? 'asleep' : 'looking';
      if (this.returns === returnsBefore && sleeps >= wanted * SLEEPS_PER_LOOK) return 'restless';
      looks += Number(this.returns > counted);
      if (this.returns > counted || expectsWake() || this.sleepsLong()) busyAt = now();
      counted = this.returns;
      // A call that blocks is woken by the kernel, if at all.
      if (now() - busyAt > this.watchMs) return this.calls > this.returns ? 'looking' : 'idle';
      if (now() - start < patienceMs) return undefined;
      return this.returns > 0 || sleeps > 0 ? 'asleep' : 'not begun';
    };
    return new Promise((resolve) => {
      const poll = ownTimers.setInterval(() => {
        const state = conclude(this.sleeps - sleepsBefore);
        if (!state) return;
        ownTimers.clearInterval(poll);
        resolve(state);
      }, POLL_MS);
      poll.unref();
      const sleepsBefore = this.sleeps;
    });
  }

  private onResource(type: string, timer: Timer): void {
    this.pollsFile ||= type === 'STATWATCHER';
    if (type !== 'Timeout') return;
    this.sleeps++;
    // Its length is set by now.
    if (timer._idleTimeout > Math.max(LONG_SLEEP_MS, this.watchMs)) this.longTimers.add(timer);
  }

  private sleepsLong(): boolean {
    for (const timer of this.longTimers) if (timer._destroyed) this.longTimers.delete(timer);
    return this.longTimers.size > 0 || this.pollsFile;
  }
}
