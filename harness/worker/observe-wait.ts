// What an `acquire()` that has not returned is doing: being kept out, asleep, or waiting with nothing to wake it.
import { createHook } from 'node:async_hooks';
import { resolve, sep } from 'node:path';
import type { Context } from '../../locks/support/contract.ts';
import { mayChange } from '../calls/effects.ts';
import { now } from '../support/clock.ts';
import { openEffects, opOfCall } from './describe.ts';
import { expectsWake, ownTimers } from './leftovers.ts';
import { addTap, type NodeCall, type Outcome } from './node/intercept/steps.ts';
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

/** A lock that backs off may meanwhile check or touch some other file, such as a flag that cancels the wait. */
function showsLock(call: NodeCall, outcome: Outcome, context: Context): boolean {
  if (call.kind !== 'fs' || (outcome.failed && mayChange({ op: opOfCall(call), ...openEffects(call) }))) return true;
  const [dir, lock] = [resolve(context.dir), resolve(context.path)];
  return [dir, lock, `${lock}.lock`].includes(call.path) || call.path.startsWith(lock + sep);
}

export class WaitObserver implements Wait {
  isQueued = false;

  private calls = 0;
  private returns = 0;
  /** Those of the returns that could have told it whether the lock is free. */
  private sightsOfLock = 0;
  private sleeps = 0;
  private isOver = false;
  /** With `fs.watchFile`, whose timer is Node's own. */
  private pollsFile = false;
  private readonly longTimers = new Set<Timer>();
  private readonly context: Context;
  private readonly untap = addTap({
    before: (): undefined => void this.calls++,
    after: (call: NodeCall, outcome: Outcome): void => {
      this.returns++;
      this.sightsOfLock += Number(showsLock(call, outcome, this.context));
    },
  });
  /** Only a hook sees the timers of node:timers/promises. */
  private readonly hook = createHook({
    init: (_: number, type: string, __: number, timer: Timer): void => this.onResource(type, timer),
  });

  /** Make it as the acquire begins. */
  constructor(context: Context, watchesTimers: boolean) {
    this.context = context;
    if (watchesTimers) this.hook.enable();
  }

  stop(): void {
    this.isOver = true;
    this.hook.disable();
    this.untap();
  }

  observe({ looks: wanted, patienceMs, trustsQueued, maySleepLong }: WaitOrder): Promise<WaitState> | WaitState {
    if (trustsQueued && this.isQueued) return 'looking';
    const [start, returnsBefore, sightsBefore] = [now(), this.returns, this.sightsOfLock];
    let [looks, counted, busyAt] = [0, this.returns, start];
    const conclude = (sleeps: number): WaitState | undefined => {
      if (this.isOver) return 'over';
      if (looks >= wanted && !maySleepLong && this.sleepsLong()) return 'asleep';
      if (looks >= wanted) return this.sightsOfLock > sightsBefore ? 'looking' : 'restless';
      if (this.returns === returnsBefore && sleeps >= wanted * SLEEPS_PER_LOOK) return 'restless';
      looks += Number(this.returns > counted);
      if (this.returns > counted || expectsWake() || this.sleepsLong()) busyAt = now();
      counted = this.returns;
      // A call that blocks is woken by the kernel, if at all.
      if (now() - busyAt > this.context.watchMs) return this.calls > this.returns ? 'looking' : 'idle';
      if (now() - start < patienceMs) return undefined;
      return this.returns > 0 || sleeps > 0 ? 'asleep' : 'not begun';
    };
    return new Promise((done) => {
      const poll = ownTimers.setInterval(() => {
        const state = conclude(this.sleeps - sleepsBefore);
        if (!state) return;
        ownTimers.clearInterval(poll);
        done(state);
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
    if (timer._idleTimeout > Math.max(LONG_SLEEP_MS, this.context.watchMs)) this.longTimers.add(timer);
  }

  private sleepsLong(): boolean {
    for (const timer of this.longTimers) if (timer._destroyed) this.longTimers.delete(timer);
    return this.longTimers.size > 0 || this.pollsFile;
  }
}
