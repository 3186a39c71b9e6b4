// Takes a held tree from step to step, and decides when it counts as asleep and what wakes it.
import { WAITS } from '../../calls/held-contender.ts';
import { now } from '../../support/clock.ts';
import { formatDuration } from '../../support/duration.ts';
import { RUN_ON_MS } from '../program/limits.ts';
import { takeSeat } from '../syscall/affinity.ts';
import type { ProgramClock } from '../syscall/clocks.ts';
import { type Held, HeldTree } from '../syscall/held-tree.ts';
import type { Timer } from '../syscall/timers.ts';
import { block, startRealClock } from './real-clock.ts';
import { SpinDetector } from './spin.ts';
import type { Sleep, Stepping } from './stepping.ts';

/** The runtimes of Go, Java and Node have short timers of their own, whose firing is no choice. */
const RUNTIME_WINDOW_MS = 50;
/** They have long ones too. So one this long, in a program with threads, fires only if something waits for it. */
const RUNTIME_LONG_MS = 5000;
const IDLE_TIMERS = { own: 64, runtime: 8 };
/** Sleeps of one length are taken for a loop, of which so many rounds stand for all. */
const REPEATS = { inHold: 1, afterwards: 3 };
const MAX_WAKES = 8;
/** A tree with nothing of its own to wake it gets this long to be woken from outside. */
const QUIET_MS = 50;

function hasThreads({ process }: Timer): boolean {
  return process.threads > 1;
}

function mayBeRuntimesLongOne(timer: Timer): boolean {
  return hasThreads(timer) && timer.lengthMs > RUNTIME_LONG_MS;
}

export class TreeDriver {
  readonly tree: HeldTree;
  /** Called whenever the tree has come to rest. It may throw. */
  onRest: () => void = () => {};

  private readonly stepping: Stepping;
  private readonly clock: ProgramClock;
  private readonly spins = new SpinDetector();
  /** It was woken to try a kernel lock again, and has got nowhere since. */
  private isRetrying = false;

  constructor(stepping: Stepping, folder: string) {
    const { quiet, hasCaches, sight, clock = startRealClock() } = stepping;
    takeSeat(stepping.seat);
    this.stepping = stepping;
    this.clock = clock;
    this.tree = new HeldTree({ folder, quiet: new Set(quiet), hasCaches, sight }, clock);
  }

  /** Until `isDone` and no call is left, or the schedule ends. `waits`: to sleep is to have been refused. */
  drive(isDone: () => boolean, waits = false): void {
    this.spins.reset();
    while (!this.stepping.isOver()) {
      this.onRest();
      const held = this.tree.listHeld();
      if (held.length > 0) this.step(held, waits);
      else if (isDone()) return;
      else if (!this.fireRuntimeTimers(isDone, waits)) this.sleep(isDone, waits);
    }
  }

  /** Something of it would go on by itself, apart from what a runtime does. */
  get hasWorkLeft(): boolean {
    const { tree } = this;
    return tree.listHeld().length + tree.waiters.size > 0 || tree.timers.list().some((timer) => !hasThreads(timer));
  }

  /** Whether it may yet free the lock. A runtime's long timer cannot be told from the program's own. */
  get mayActLater(): boolean {
    return this.hasWorkLeft || this.tree.timers.list().some(({ isNap }) => !isNap);
  }

  /** Those that `fireIdleTimers` leaves alone. */
  fireLongTimers(overdue: boolean): void {
    for (const timer of this.tree.timers.list().filter(mayBeRuntimesLongOne)) {
      if ((overdue && timer.dueMs > this.clock.timerTime()) || !this.tree.timers.has(timer)) continue;
      this.fire(timer, timer.dueMs);
      this.drive(() => true);
    }
  }

  /** Heartbeats, watchdogs and clean-ups that it has put off: each that is running, and then those that follow. */
  fireIdleTimers(holds: boolean): void {
    if (!this.wakeIdleWaiters()) return;
    if (this.tree.timers.list().some(mayBeRuntimesLongOne))
      this.stepping.sight('long timer', `over ${formatDuration(RUNTIME_LONG_MS)}`);
    const running = this.listIdleTimers();
    const firedMs: number[] = [];
    const repeats = holds ? REPEATS.inHold : REPEATS.afterwards;
    const isNew = (timer: Timer): boolean =>
      running.includes(timer) ||
      (!hasThreads(timer) && firedMs.filter((ms) => ms === Math.round(timer.lengthMs)).length < repeats);
    for (let timer = running[0]; timer && firedMs.length < MAX_WAKES; timer = this.listIdleTimers().find(isNew)) {
      if (!this.stepping.sleep({ forMs: Math.ceil(timer.lengthMs) })) return;
      firedMs.push(Math.round(timer.lengthMs));
      this.fireUntilStep(timer);
      this.drive(() => true);
    }
    if (this.listIdleTimers().length > 0) this.stepping.sight('renewal');
    if (firedMs.length > 0) this.wakeIdleWaiters();
  }

  /** A helper that was left waiting for a kernel lock may yet get it. False if that is put off. */
  private wakeIdleWaiters(): boolean {
    if (this.tree.waiters.size === 0) return true;
    if (!this.stepping.sleep({ watches: true })) return false;
    this.tree.wakeWaiters();
    this.drive(() => true);
    return true;
  }

  private listIdleTimers(): Timer[] {
    return this.tree.timers.list().filter((one) => !(hasThreads(one) && one.isNap) && !mayBeRuntimesLongOne(one));
  }

  /** The first that does anything may come after some that do not. Each fires alone, or they would race in real time. */
  private fireUntilStep(first: Timer): void {
    const most = hasThreads(first) ? IDLE_TIMERS.runtime : IDLE_TIMERS.own;
    for (let fired = 1, timer: Timer | undefined = first; timer && !this.fire(timer, timer.dueMs); fired++) {
      timer = this.listIdleTimers()[0];
      if (!timer || fired < most) continue;
      this.stepping.sight('idle loop', String(most));
      return;
    }
  }

  private step(all: readonly Held[], waits: boolean): void {
    const { stepping } = this;
    if (all.length > 1) stepping.sight('concurrency');
    if (this.tree.timers.list().some((timer) => !hasThreads(timer))) stepping.sight('busy timer');
    const held = all.at(stepping.reversesCalls ? -1 : 0) as Held;
    const { op, subject } = held.call;
    let result = '';
    stepping.step(held.call, (failure) => (result = this.tree.run(held, failure)));
    this.isRetrying &&= result === WAITS;
    const goesRound = this.spins.note(`${op} ${subject} ${result}`);
    if (goesRound && waits && result !== WAITS) this.stop({ forMs: 0 }, true);
  }

  /** With it go those that are due earlier, from `fromMs` on. True if that led to a step. */
  private fire(timer: Timer, fromMs = 0): boolean {
    this.clock.advanceTo(timer.dueMs);
    const isDue = ({ dueMs }: Timer): boolean => fromMs <= dueMs && dueMs <= timer.dueMs;
    for (const due of this.tree.timers.list()) if (isDue(due) && this.tree.timers.has(due)) due.fire();
    this.tree.settle();
    return this.tree.listHeld().length > 0;
  }

  private fireRuntimeTimers(isDone: () => boolean, waits: boolean): boolean {
    for (let until: number | undefined; ; ) {
      const timer = this.tree.timers.list().find(hasThreads);
      if (!timer || timer.dueMs > (until ??= this.clock.timerTime() + RUNTIME_WINDOW_MS)) return false;
      if (!this.fire(timer) && !isDone()) continue;
      // So it was the program's own sleep.
      if (!timer.isNap && timer.lengthMs >= 1 && !isDone()) this.stop({ forMs: Math.ceil(timer.lengthMs) }, waits);
      return true;
    }
  }

  private sleep(isDone: () => boolean, waits: boolean): void {
    const { tree } = this;
    const timers = tree.timers.list();
    const [first] = timers;
    const isBlocked = tree.waiters.size > 0;
    if (!first && !isBlocked && this.awaitOutside(isDone, waits ? QUIET_MS : RUN_ON_MS)) return;
    if (!first && !isBlocked && !waits)
      throw new Error(`the program hung, with nothing to wake it${tree.stderr.remark}`);
    // The lock is still taken, so its time limit runs out.
    const timesOut = this.isRetrying && isBlocked && first !== undefined;
    this.isRetrying = false;
    if (!timesOut) {
      const lengths = timers.flatMap((timer) => (hasThreads(timer) ? [] : timer.lengthMs));
      const sleep = { forMs: first && Math.ceil(first.lengthMs), longestMs: first && Math.max(0, ...lengths) };
      if (!this.stop({ ...sleep, watches: isBlocked || !first || undefined }, waits)) return;
    }
    if (isBlocked && !timesOut) {
      this.isRetrying = true;
      tree.wakeWaiters();
    } else if (first) this.fire(first);
  }

  private stop(sleep: Sleep, waits: boolean): boolean {
    if (waits) this.stepping.report({ type: 'refused' });
    if (sleep.forMs !== 0) this.spins.reset();
    return this.stepping.sleep(sleep);
  }

  private awaitOutside(isDone: () => boolean, ms: number): boolean {
    for (const deadline = now() + ms; now() < deadline; ) {
      block(2);
      this.tree.settle();
      if (this.tree.listHeld().length > 0 || this.tree.timers.list().length > 0 || isDone()) return true;
    }
    return false;
  }
}
