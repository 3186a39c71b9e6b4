// For a lock under the tracer, what the event pump is for a module. Its calls block, so there is no event loop to stand in for.
import type { Decision, Stop } from '../../calls/held-contender.ts';
import type { Pump } from '../node/stepping/contender-loop.ts';
import type { Gate } from '../node/stepping/gate.ts';
import type { LoopOptions } from '../node/stepping/protocol.ts';
import { sight } from '../node/stepping/sight.ts';
import type { VirtualClock } from '../node/stepping/virtual-clock.ts';
import type { Session } from '../session.ts';
import { beginSystemCall } from './as-step.ts';
import type { TracedLock } from './stepping.ts';

export class TracedPump implements Pump {
  private readonly session: Session;
  private readonly gate: Gate;
  private readonly lock: TracedLock;
  /** One that waits and then gives up may be the subject of an audit, which has it run again. */
  private hasWaited = false;

  constructor(session: Session, gate: Gate, clock: VirtualClock | undefined, options: LoopOptions) {
    this.session = session;
    this.gate = gate;
    this.lock = session.lock as TracedLock;
    this.lock.beginSchedule({
      clock,
      quiet: options.quiet ?? [],
      hasCaches: options.hasCaches === true,
      reversesCalls: options.reversesCalls,
      seat: options.seat,
      isOver: () => gate.isOpen,
      step(call, run): void {
        const { failure, end } = beginSystemCall(call);
        if (!gate.isOpen) end(run(failure));
      },
      sleep: (sleep): boolean => {
        this.hasWaited ||= session.phase === 'acquire';
        return gate.pass({ at: 'sleeping', phase: session.phase, ...sleep })?.do === 'run';
      },
      sight,
      report: (report) => session.report(report),
    });
  }

  /** What it has left running may still matter to others, so it does not end by itself then. */
  pass(stop: Stop, isLast = false): Decision | undefined {
    return this.gate.passOrEnd(stop, isLast && !this.hasWaited && this.lock.isGone());
  }

  mayActLater(): boolean {
    return this.lock.mayActLater();
  }

  async drive(operation: Promise<unknown>): Promise<boolean> {
    await operation;
    return true;
  }

  fireTimers(): Promise<boolean> {
    return this.catching(() => this.lock.fireTimers(this.session.hold !== undefined));
  }

  fireLongTimers(overdue: boolean): Promise<boolean> {
    return this.catching(() => this.lock.fireLongTimers(overdue));
  }

  leave(): Promise<boolean> {
    return this.session.leave();
  }

  stop(): void {
    this.lock.killAll();
  }

  private async catching(fire: () => void): Promise<boolean> {
    try {
      fire();
    } catch (error) {
      this.session.reportError(error);
    }
    return true;
  }
}
