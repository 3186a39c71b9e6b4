// A contender under the explorer: acquire, renew, update the resource, release, and again, one step at a time.
import type { Action, Decision, Stop } from '../../../calls/held-contender.ts';
import type { Session } from '../../session.ts';
import audit from '../../tasks/audit.ts';
import { beginUpdate } from '../../work.ts';
import type { LoopOptions } from './protocol.ts';
import { sight } from './sight.ts';

/** What lets the lock run, one step at a time. Each promise gives false if the lock never comes to rest again. */
export interface Pump {
  /** Stops at the gate, somewhere else than before a call. */
  pass(stop: Stop, isLast: boolean): Decision | undefined;
  /** Lets the lock run until `operation` is over and no call is left. */
  drive(operation: Promise<unknown>): Promise<boolean>;
  /** Fires once each timer that the lock has left running: a heartbeat, or a clean-up that it has put off. */
  fireTimers(): Promise<boolean>;
  /** Fires those that are too long for that, or only the `overdue` ones. It is no step of its own. */
  fireLongTimers(overdue: boolean): Promise<boolean>;
  /** Whether a timer is left that was not fired. */
  mayActLater(): boolean;
  leave(): Promise<boolean>;
  stop(): void;
}

export class ContenderLoop {
  private readonly session: Session;
  private readonly pump: Pump;
  private readonly options: LoopOptions;

  constructor(session: Session, pump: Pump, options: LoopOptions) {
    this.session = session;
    this.pump = pump;
    this.options = options;
  }

  /** Goes round until the schedule ends. False if the lock could not be brought to rest. */
  async run(): Promise<boolean> {
    const { session, pump } = this;
    let { attempts = Number.POSITIVE_INFINITY, holds = Number.POSITIVE_INFINITY } = this.options.most ?? {};
    const { longTimersAfter = Number.POSITIVE_INFINITY, isReplay } = this.options;
    let tries = 0;
    while (this.begin('acquire', (attempts-- <= 0 || holds <= 0) && session.isAtRest)) {
      if (tries++ >= longTimersAfter && !(await pump.fireLongTimers(isReplay))) return false;
      if (!(await pump.drive(session.acquire()))) return false;
      if (session.hold) holds--;
      if (session.gaveUp !== undefined) sight('time limit', session.gaveUp.replace(/\d[\d.]*/g, 'N'));
      // An audit goes on asking those that were waiting.
      if (session.hasThrown) attempts = Number.POSITIVE_INFINITY;
      if (!session.hold) session.report({ type: 'refused' });
      else if (!(await this.hold())) return false;
      if (!(await this.fireLateTimers())) return false;
    }
    if (!(await this.fireLateTimers())) return false;
    return session.isAtRest || ((await pump.drive(pump.leave())) && pump.leave());
  }

  private begin(action: Action, isLast = false): boolean {
    const stop: Stop = { at: 'begin', action };
    if (action === 'acquire' && this.session.hasHeld && this.pump.mayActLater()) stop.lingers = true;
    return this.pump.pass(stop, isLast)?.do === 'run';
  }

  /** Those that outlast an attempt or a release. */
  private fireLateTimers(): Promise<boolean> | true {
    return this.options.isUnranked || this.pump.fireTimers();
  }

  private async hold(): Promise<boolean> {
    const { session, pump } = this;
    const renews = session.hold?.renew !== undefined;
    if (renews && this.begin('renew') && !(await pump.drive(session.renew()))) return false;
    if (!(renews && this.options.isUnranked) && !(await pump.fireTimers())) return false;
    if (session.hold?.token !== undefined && this.begin('check')) {
      const write = beginUpdate(session, true);
      if (this.begin('write')) {
        write?.();
        audit(session);
      }
    }
    if (!session.hold) return pump.drive(Promise.resolve());
    this.begin('release');
    return pump.drive(session.release());
  }
}
