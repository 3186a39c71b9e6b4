// One contender in one trial: drives the lock, and reports readings that lie inside its true holds.
import type { Context, Hold } from '../../locks/support/contract.ts';
import type { Phase, WorkerReport } from '../history/events.ts';
import { now } from '../support/clock.ts';
import { codeOf } from '../support/errors.ts';
import { queue, send } from './channel.ts';
import { createContext } from './context.ts';
import { describeError } from './describe.ts';
import { ownTimers } from './leftovers.ts';
import { checkHold } from './load-lock.ts';
import { expectFolder, findFolderMistake } from './node/intercept/first-folder.ts';
import { addTap } from './node/intercept/steps.ts';
import type { AnyLock, Wait } from './program/parts.ts';
import type { Terms } from './protocol.ts';
import { heartbeatTap } from './taps.ts';
import { namesFault } from './time-limit.ts';
import { WaitingAcquire } from './waiting-acquire.ts';

export class Session {
  readonly lock: AnyLock;
  readonly context: Context;
  hold: Hold | undefined;
  hasHeld = false;
  phase: Phase = 'idle';
  /** Counts changes of phase, so that taps can tell one acquire from the next. */
  phaseNumber = 0;
  /** Set by whatever fails a call on purpose: errors from then on are expected. */
  injecting = false;
  /** The lock has thrown, other than for a time limit. */
  failed = false;
  /** Nothing caught that, so any other process would have ended. */
  hasCrashed = false;
  /** It is leaving at the runner's order, and not on a signal. */
  answersLeave = false;
  /** False leaves every renewal to a task. */
  renewsOnTimer = true;
  /** The explorer decides when it renews, and sees its waits for itself. */
  isExplored = false;
  /** Its intercepted calls are reported. */
  isTraced = false;
  /** It is explored, and not in a replay. It is then never killed between stops, so its reports wait for the next. */
  isSearched = false;
  /** Its last `acquire()` gave up with these words, after the explorer had seen it refused. That is no error. */
  gaveUp: string | undefined;
  /** Its last `acquire()` threw, for whatever reason. */
  hasThrown = false;
  /** When the explorer last fired one of its timers in this hold. */
  wokeAt: number | undefined;
  /** What its reports are timed by. */
  readClock: () => number = now;
  readonly terms: Terms;

  /** Made on first use: it is costly, and few locks ask for it. */
  private aborter: AbortController | undefined;
  private acquiring: Promise<void> | undefined;
  private renewing: Promise<void> | undefined;
  private releasing: Promise<void> | undefined;
  private renewTimer: NodeJS.Timeout | undefined;
  private watchTimer: NodeJS.Timeout | undefined;
  private stopHeartbeats: (() => void) | undefined;
  private lostEarly = false;
  /** The last, if the lock waits by itself. */
  private waiting: WaitingAcquire | undefined;
  private leaving = false;
  private lastReading = now();

  constructor(lock: AnyLock, terms: Terms, dir: string, id: string) {
    this.lock = lock;
    this.terms = terms;
    this.context = createContext(terms, dir, id, () => (this.aborter ??= new AbortController()).signal, {
      lost: () => this.lose(this.readClock()),
      queued: () => this.markQueued(),
    });
  }

  /** While an `acquire()` is under way. */
  get wait(): Wait | undefined {
    return this.waiting?.wait;
  }

  /** Leaving would change nothing. */
  get isAtRest(): boolean {
    return !(this.hold || this.acquiring || this.releasing || this.watchTimer || this.aborter);
  }

  report(report: WorkerReport, t: number = this.readClock()): void {
    this.lastReading = t;
    if (report.type === 'refused') this.waiting?.log.markRefused();
    // A report that the answer to `leave` will follow at once need not wake the runner by itself.
    (this.isSearched || (this.answersLeave && report.type === 'released') ? queue : send)(Object.assign(report, { t }));
  }

  /** The error came from the lock's own timers or listeners, and may have begun any time after the last report. */
  reportUncaught(error: unknown): void {
    this.hasCrashed = true;
    this.reportError(error, this.lastReading, this.phase, true);
  }

  reportError(
    error: unknown,
    since: number = this.lastReading,
    phase: Phase | 'connect' = this.phase,
    uncaught?: true,
  ): void {
    this.failed = true;
    const mayBeTimeLimit = namesFault(error, this) ? false : undefined;
    this.report({ type: 'error', since, phase, ...this.describe(error), mayBeTimeLimit, uncaught });
  }

  enter(phase: Phase): void {
    this.phase = phase;
    this.phaseNumber++;
  }

  async connect(): Promise<void> {
    try {
      await this.lock.connect?.(this.context);
    } catch (error) {
      this.reportError(error, this.lastReading, 'connect');
    }
  }

  /** Starts an acquire unless one is under way. For a lock that waits by itself, this can take for ever. */
  acquire(): Promise<void> {
    if (this.hold || this.leaving) return Promise.resolve();
    this.acquiring ??= this.callAcquire().then(() => {
      this.acquiring = undefined;
    });
    return this.acquiring;
  }

  /** One attempt. A lock that waits by itself gets one watch interval, and goes on waiting afterwards. */
  attempt(): Promise<void> {
    const acquiring = this.acquire();
    if (this.lock.tryAcquire) return acquiring;
    const settling = this.wait?.untilSettled?.().then(() => (this.wait ? undefined : acquiring));
    return settling ? Promise.race([acquiring, settling]) : this.within(acquiring, this.context.watchMs);
  }

  watch(delayMs: number): void {
    const begin = (): void => {
      this.watchTimer = ownTimers.setInterval(() => void this.acquire(), this.context.watchMs);
      void this.acquire();
    };
    ownTimers.clearTimeout(this.watchTimer);
    this.watchTimer = ownTimers.setTimeout(begin, delayMs);
  }

  async halt(): Promise<void> {
    ownTimers.clearTimeout(this.watchTimer);
    this.watchTimer = undefined;
    if (this.lock.tryAcquire) await this.acquiring;
  }

  renew(): Promise<void> {
    this.renewing ??= this.callRenew().finally(() => {
      this.renewing = undefined;
    });
    return this.renewing;
  }

  release(): Promise<void> {
    this.releasing ??= this.callRelease().finally(() => {
      this.releasing = undefined;
    });
    return this.releasing;
  }

  /** Ends this contender's part. False if an acquire is still waiting, which nothing can then stop. */
  async leave(): Promise<boolean> {
    this.leaving = true;
    await this.halt();
    await this.release();
    this.aborter ??= this.acquiring && new AbortController();
    this.aborter?.abort();
    if (this.acquiring) await this.within(this.acquiring, Math.min(2 * this.context.watchMs, 500));
    await this.release();
    return this.acquiring === undefined;
  }

  private within(promise: Promise<void>, ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = ownTimers.setTimeout(resolve, ms);
      void promise.then(() => resolve(ownTimers.clearTimeout(timer)));
    });
  }

  private async callAcquire(): Promise<void> {
    if (this.releasing) await this.releasing;
    const { lock, context } = this;
    this.enter('acquire');
    this.lostEarly = false;
    this.gaveUp = undefined;
    this.hasThrown = false;
    if (!this.terms.keepsNoState) expectFolder(context.dir);
    let since = this.readClock();
    try {
      const given = await (lock.tryAcquire
        ? lock.tryAcquire(context)
        : (this.waiting = new WaitingAcquire(this)).run());
      const hold = checkHold(given, !lock.tryAcquire && !lock.runOnce);
      const mistake = findFolderMistake();
      if (mistake) {
        // Others who share the mistake would wait there for ever.
        await hold?.release();
        throw mistake;
      }
      // A lease counts from before the call, so after a long wait in a queue only a renewal shows what is left of it.
      const hasWaited = !lock.tryAcquire && !this.isExplored && now() - since > context.leaseMs / 2;
      if (hold?.renew && lock.expires && hasWaited) {
        since = this.readClock();
        if ((await hold.renew()) === false) this.lostEarly = true;
        if (this.lostEarly) this.report({ type: 'lost', since, atOnce: true });
      }
      if (hold && !this.lostEarly) return this.begin(hold, since);
    } catch (error) {
      // A waiting lock may answer the abort by throwing.
      if (!this.aborter?.signal.aborted) this.failAcquire(findFolderMistake() ?? error, since);
    }
    this.enter('idle');
  }

  private failAcquire(error: unknown, since: number): void {
    this.hasThrown = true;
    const kind = this.waiting?.classify(error, this.readClock() - since) ?? 'error';
    if (kind === 'error') return void this.reportError(error, since);
    const report = { type: 'error', since, phase: 'acquire', ...this.describe(error) } as const;
    if (kind === 'refusal') this.gaveUp = report.message;
    else if (kind === 'doubt') this.report({ ...report, mayBeTimeLimit: true });
    else {
      this.failed = true;
      this.report({ ...report, message: `${report.message} (if that is a time limit, have it say "timed out")` });
    }
  }

  private describe(error: unknown): { message: string; code?: string; injected?: boolean } {
    return { message: describeError(error, this.context), code: codeOf(error), injected: this.injecting || undefined };
  }

  private markQueued(): void {
    if (this.wait) this.wait.isQueued = true;
    this.report({ type: 'queued' });
  }

  private begin(hold: Hold, since: number): void {
    this.hold = hold;
    this.hasHeld = true;
    this.wokeAt = undefined;
    this.enter('hold');
    this.report({ type: 'acquired', since, token: hold.token });
    if (!hold.renew && this.lock.expires) this.stopHeartbeats = addTap(heartbeatTap(this));
    if (hold.renew && this.renewsOnTimer) {
      this.renewTimer = ownTimers.setInterval(() => void this.renew(), this.context.renewMs);
    }
  }

  private end(): void {
    this.hold = undefined;
    ownTimers.clearInterval(this.renewTimer);
    this.stopHeartbeats?.();
  }

  private lose(since: number): void {
    this.lostEarly = true;
    if (!this.hold) return;
    this.report({ type: 'lost', since });
    this.end();
    this.enter('idle');
  }

  private async callRenew(): Promise<void> {
    const { hold } = this;
    if (!hold?.renew) return;
    const outer = this.phase;
    this.enter('renew');
    const since = this.readClock();
    try {
      const kept: unknown = await hold.renew();
      if (typeof kept !== 'boolean') throw new Error(`renew() must return true or false, but returned ${typeof kept}`);
      if (this.hold !== hold) return;
      if (kept) this.report({ type: 'renewed', since });
      else this.lose(since);
    } catch (error) {
      this.reportError(error, since);
    }
    if (this.hold === hold) this.enter(outer);
  }

  private async callRelease(): Promise<void> {
    ownTimers.clearInterval(this.renewTimer);
    if (this.renewing) await this.renewing;
    const { hold } = this;
    if (!hold) return;
    const since = this.readClock();
    this.report({ type: 'releasing' }, since);
    this.end();
    this.enter('release');
    try {
      await hold.release();
      this.report({ type: 'released' });
    } catch (error) {
      this.reportError(error, since);
    }
    this.enter('idle');
  }
}
