// A contender under the explorer: acquire, renew, update the resource, release, and again, one step at a time.
import { now } from '../../support/clock.ts';
import { setTurnstile } from '../intercept/steps.ts';
import { ownTimers } from '../leftovers.ts';
import type { Session } from '../session.ts';
import audit from '../tasks/audit.ts';
import { beginUpdate } from '../work.ts';
import type { Gate } from './gate.ts';
import type { HeldTimer, HeldTimers } from './held-timers.ts';
import type { BeginName } from './protocol.ts';
import type { VirtualClock } from './virtual-clock.ts';

/** A lock that waits by itself, has no timer, and is silent this long is waiting for another process. */
const QUIET_MS = 50;
const MAX_TIMERS_AFTER_END = 30;
/** A later timer of a holder's is not a heartbeat worth waiting for in a replay. */
const MAX_HEARTBEAT_MS = 10_000;

const nextTurn = (): Promise<void> => new Promise((done) => ownTimers.setImmediate(done));

/** Something that is no step is under way, such as reading a file elsewhere. */
function isBusyElsewhere(): boolean {
  return process.getActiveResourcesInfo().some((kind) => /^(Immediate|FSReq|CloseReq)/.test(kind));
}

export class Player {
  private readonly session: Session;
  private readonly gate: Gate;
  private readonly timers: HeldTimers;
  private readonly clock: VirtualClock | undefined;
  /** Asynchronous calls start one at a time, or their order would be the thread pool's to choose. */
  private readonly waiting: (() => void)[] = [];
  private wake: (() => void) | undefined;
  private leaving: Promise<boolean> | undefined;
  private timersAfterEnd = 0;

  constructor(session: Session, gate: Gate, timers: HeldTimers, clock: VirtualClock | undefined) {
    this.session = session;
    this.gate = gate;
    this.timers = timers;
    this.clock = clock;
    session.renewsOnTimer = false;
    gate.onReturn = (): void => this.wake?.();
    setTurnstile((start) => {
      this.waiting.push(start);
      this.wake?.();
    });
  }

  /** Goes round until the schedule ends. False if the lock could not be brought to rest. */
  async play(): Promise<boolean> {
    const { session } = this;
    while (this.begin('acquire')) {
      if (!(await this.drive(session.acquire()))) return false;
      if (!session.hold) session.report({ type: 'refused' });
      else if (!(await this.hold())) return false;
    }
    if (session.isAtRest) return true;
    this.leaving ??= session.leave();
    return (await this.drive(this.leaving)) && this.leaving;
  }

  private begin(name: BeginName, waitMs?: number): boolean {
    return this.gate.pass({ kind: 'begin', name, waitMs }) === 'go';
  }

  private async hold(): Promise<boolean> {
    const { session } = this;
    const heartbeat = this.timers.earliest;
    if (session.hold?.renew) {
      if (this.begin('renew') && !(await this.drive(session.renew()))) return false;
    } else if (heartbeat && heartbeat.delayMs <= MAX_HEARTBEAT_MS && this.begin('timer', heartbeat.delayMs)) {
      await this.fire(heartbeat);
      if (!(await this.drive(Promise.resolve()))) return false;
    }
    if (session.hold?.token !== undefined && this.begin('check')) {
      const write = beginUpdate(session, true);
      if (this.begin('write')) {
        write?.();
        audit(session);
      }
    }
    if (!session.hold) return true;
    this.begin('release');
    return this.drive(session.release());
  }

  /** Lets the lock run until `operation` is over and no call is left. False if it will never be. */
  private async drive(operation: Promise<unknown>): Promise<boolean> {
    let over = false;
    void operation.then(() => {
      over = true;
      this.wake?.();
    });
    for (;;) {
      await nextTurn();
      if (this.gate.inFlight > 0) await this.untilWoken();
      else if (this.waiting.length > 0) this.waiting.shift()?.();
      else if (over) return true;
      else if (isBusyElsewhere()) await this.untilWoken(1);
      else if (!(await this.sleep())) return false;
    }
  }

  /** The lock is waiting for a timer, or for something that we cannot see. */
  private async sleep(): Promise<boolean> {
    const { session, gate } = this;
    if (gate.ended && !this.leaving) {
      this.leaving = session.leave();
      return true;
    }
    const waits = session.phase === 'acquire' && !session.lock.tryAcquire;
    const timer = this.timers.earliest;
    if (!timer && (await this.untilWoken(QUIET_MS))) return true;
    if (gate.ended) {
      if (++this.timersAfterEnd > (timer ? MAX_TIMERS_AFTER_END : 2)) return false;
    } else if (timer || waits) {
      if (waits) session.report({ type: 'refused' });
      if (!this.begin('timer', timer?.delayMs)) return true;
    }
    if (timer) await this.fire(timer);
    return true;
  }

  private async fire(timer: HeldTimer): Promise<void> {
    if (this.clock) this.clock.advanceTo(timer.dueMs);
    else if (!this.gate.ended)
      await new Promise((done) => ownTimers.setTimeout(done, Math.max(0, timer.dueMs - now()) + 1));
    try {
      if (this.timers.pending.has(timer.id)) timer.fire();
    } catch (error) {
      this.session.reportError(error);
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
