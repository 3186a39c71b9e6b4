// Stands in for the event loop: it lets the lock have one asynchronous call, timer or batch of file events at a time.
import type { Decision, Stop } from '../../../calls/held-contender.ts';
import { now } from '../../../support/clock.ts';
import { formatDuration } from '../../../support/duration.ts';
import { opOfCall } from '../../describe.ts';
import { nextTurn, ownTimers } from '../../leftovers.ts';
import type { Session } from '../../session.ts';
import { addTap, type NodeCall, runStep, setTurnstile } from '../intercept/steps.ts';
import type { Pump } from './contender-loop.ts';
import { checkEscapes, isBusyElsewhere } from './escapes.ts';
import type { Gate } from './gate.ts';
import { type HeldTimer, HeldTimers } from './held-timers.ts';
import { HeldWatchers } from './held-watchers.ts';
import { sightProbe } from './hidden-paths.ts';
import type { LoopOptions } from './protocol.ts';
import { sight, worksOutOfSight } from './sight.ts';
import type { VirtualClock } from './virtual-clock.ts';

/** A lock that waits by itself, has no timer, and is silent this long is waiting for another process. */
const QUIET_MS = 50;
/** After so many such silences in a row it gets only a moment, since an audit asks it hundreds of times. */
const FULL_SILENCES = 10;
/** A lock that does more than this after the schedule's end is spinning, and its worker is given up. */
const MAX_TIMERS_AFTER_END = 30;
const MAX_CALLS_AFTER_END = 500;

export class EventPump implements Pump {
  private readonly timers: HeldTimers;
  private readonly watchers = new HeldWatchers();
  private readonly session: Session;
  private readonly gate: Gate;
  private readonly clock: VirtualClock | undefined;
  private readonly options: LoopOptions;
  /** Asynchronous calls start one at a time, or their order would be the thread pool's to choose. */
  private readonly waiting: (() => void)[] = [];
  /** Calls that have ended, of which the lock has yet to hear: its watchers' events may come first. */
  private readonly returning: (() => void)[] = [];
  private readonly inFlight = new Set<NodeCall>();
  private wake: (() => void) | undefined;
  private leaving: Promise<boolean> | undefined;
  private timersAfterEnd = 0;
  private callsAfterEnd = 0;
  private silences = 0;

  constructor(session: Session, gate: Gate, clock: VirtualClock | undefined, options: LoopOptions) {
    this.session = session;
    this.gate = gate;
    this.clock = clock;
    this.options = options;
    // A timer that a release sets may be put off, and then meet those of the next round.
    const mayHaveRivals = (): boolean => this.timers.pending.size > 0 || session.phase === 'release';
    this.timers = new HeldTimers(clock ? (): number => clock.timerTime(mayHaveRivals()) : now);
    addTap({ before: (call) => this.onCall(call), after: (call) => this.onReturn(call) });
    setTurnstile({
      admit: (start) => {
        if (this.waiting.push(start) > 1) sight('concurrency');
        this.wake?.();
      },
      release: (proceed) => {
        if (this.watchers.first) sight('busy watcher');
        if (this.watchers.first && options.hearsEarly) this.returning.push(proceed);
        else proceed();
      },
    });
  }

  pass(stop: Stop, isLast = false): Decision | undefined {
    if (this.options.isForeign) checkEscapes(() => [...this.inFlight].some(({ kind }) => kind === 'custom'));
    return this.gate.passOrEnd(stop, isLast);
  }

  mayActLater(): boolean {
    return this.timers.hasLongOne;
  }

  leave(): Promise<boolean> {
    this.leaving ??= this.session.leave();
    return this.leaving;
  }

  async drive(operation: Promise<unknown>): Promise<boolean> {
    let over = false;
    void operation.then(() => {
      over = true;
      this.wake?.();
    });
    for (;;) {
      await nextTurn();
      if (this.inFlight.size > 0) await this.untilWoken();
      else if (this.returning.length > 0) await this.returnCall();
      else if (this.waiting.length > 0 && !(over && this.mayLeaveCalls())) this.startCall();
      else if ((!over || this.options.isForeign) && isBusyElsewhere()) await this.untilWoken(1);
      else if (over) return true;
      else if (!(await this.sleep())) return false;
    }
  }

  async fireTimers(): Promise<boolean> {
    const { timers } = this;
    if (this.watchers.first) sight('watcher', 'fs.watch outside an acquire or release');
    if (timers.pending.size === 0) return true;
    // A heartbeat sets the next one, and one is enough.
    for (const timer of this.options.isUnranked ? timers.list().slice(0, 1) : timers.eachOnce(!this.session.hold)) {
      if (timer.isLong) sight('long timer', formatDuration(timer.delayMs));
      else if (!(await this.fireAsStep(timer))) return false;
    }
    return true;
  }

  async fireLongTimers(overdue: boolean): Promise<boolean> {
    for (const timer of this.timers.list().filter(({ isLong }) => isLong)) {
      if (overdue && timer.dueMs > this.timers.readClock()) continue;
      await this.fire(timer);
      if (!(await this.drive(Promise.resolve()))) return false;
    }
    return true;
  }

  /** For a timer that no acquire or release is waiting for. */
  private async fireAsStep(timer: HeldTimer): Promise<boolean> {
    if (!this.timers.pending.has(timer.id)) return true;
    const decision = this.pass({ at: 'sleeping', phase: this.session.phase, forMs: timer.delayMs });
    // After the schedule's end, the process's next use of the lock may still be waiting for it.
    if (decision ? decision.do !== 'run' : this.session.hold) return true;
    await this.fire(timer);
    return this.drive(Promise.resolve());
  }

  stop(): void {
    this.timers.stop();
    this.watchers.stop();
  }

  /** A holder's calls that nothing waits for may still be under way when it releases. */
  private mayLeaveCalls(): boolean {
    const holds = this.session.hold !== undefined;
    if (holds || !this.gate.isOpen) sight(holds ? 'concurrency' : 'late calls');
    return holds && this.options.reversesCalls;
  }

  private startCall(): void {
    if (this.timers.pending.size > 0) sight('busy timer');
    (this.options.reversesCalls ? this.waiting.pop() : this.waiting.shift())?.();
  }

  private async returnCall(): Promise<void> {
    const { first } = this.watchers;
    if (first) runStep({ ...first, name: 'events' }, () => {});
    await this.hearWatchers();
    this.catching(() => this.returning.shift()?.());
  }

  private onCall(call: NodeCall): undefined {
    this.inFlight.add(call);
    this.silences = 0;
    // A time limit that was set in this step will meet the timers of later ones, so it matters when that was.
    if (this.session.phase === 'acquire' && this.timers.hasNewOne()) this.clock?.timerTime(true);
    if (this.gate.isOpen && ++this.callsAfterEnd > MAX_CALLS_AFTER_END) process.kill(process.pid, 'SIGKILL');
    if (opOfCall(call) === 'compound') sight('compound', `fs.${call.name}`);
    if (call.kind === 'probe' && this.options.isForeign) sightProbe(call.path);
  }

  private onReturn(call: NodeCall): void {
    this.inFlight.delete(call);
    this.wake?.();
  }

  /** The lock is waiting for a timer, a watcher, or something that we cannot see. */
  private async sleep(): Promise<boolean> {
    const { session, gate, watchers } = this;
    if (gate.isOpen && !this.leaving) {
      void this.leave();
      return true;
    }
    const waits = session.phase === 'acquire' && !session.lock.tryAcquire;
    const timers = this.timers.list();
    const watches = watchers.first && true;
    const hasAlarm = timers.length > 0 || watches;
    if ((!hasAlarm || worksOutOfSight()) && (await this.breaksSilence())) return true;
    if (gate.isOpen) {
      if (++this.timersAfterEnd > (hasAlarm ? MAX_TIMERS_AFTER_END : 2)) return false;
    } else if (hasAlarm || waits || session.hasCrashed) {
      if (waits) session.report({ type: 'refused' });
      const longestMs = timers[0] && Math.max(...timers.map(({ delayMs }) => delayMs));
      if (!this.pass({ at: 'sleeping', phase: session.phase, forMs: timers[0]?.delayMs, longestMs, watches }))
        return true;
    }
    if (!(watches && (await this.hearWatchers())) && timers[0]) await this.fire(timers[0]);
    return true;
  }

  private async breaksSilence(): Promise<boolean> {
    const isSettled = this.silences++ >= FULL_SILENCES && !worksOutOfSight();
    return this.untilWoken(isSettled ? 1 : QUIET_MS);
  }

  /** The kernel has had their events since the changes were made, and Node reads them within a turn. */
  private async hearWatchers(): Promise<boolean> {
    for (let turn = 0; turn < 2; turn++) await nextTurn();
    return this.watchers.deliver((emit) => this.catching(emit));
  }

  private async fire(timer: HeldTimer): Promise<void> {
    if (this.clock) this.clock.advanceTo(timer.dueMs);
    else if (!this.gate.isOpen) {
      await new Promise((done) => ownTimers.setTimeout(done, Math.max(0, timer.dueMs - now()) + 1));
    }
    this.session.wokeAt = this.session.readClock();
    if (this.timers.pending.has(timer.id)) this.catching(() => timer.fire());
  }

  /** What a callback of the lock's throws would be uncaught. */
  private catching(callback: () => void): void {
    try {
      callback();
    } catch (error) {
      this.session.reportUncaught(error);
    }
  }

  /** False if `ms` passed first. */
  private untilWoken(ms?: number): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = ms === undefined ? undefined : ownTimers.setTimeout(resolve, ms, false);
      this.wake = (): void => {
        ownTimers.clearTimeout(timer);
        resolve(true);
      };
    });
  }
}
