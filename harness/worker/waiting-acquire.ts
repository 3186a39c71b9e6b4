// One call of an `acquire()` that waits by itself: who watches it meanwhile, and what it means if it throws.
import type { WorkerReport } from '../history/events.ts';
import { addTap } from './node/intercept/steps.ts';
import type { Wait } from './program/parts.ts';
import type { Terms } from './protocol.ts';
import { type ThrowKind, type Waiter, WaitLog } from './time-limit.ts';

interface Caller extends Waiter {
  terms: Terms;
  report(report: WorkerReport): void;
}

function watch({ lock, context, terms, isExplored }: Caller): Wait | undefined {
  if (lock.watchWait) return lock.watchWait(context);
  if (isExplored) return undefined;
  const { WaitObserver }: typeof import('./observe-wait.ts') = require('./observe-wait.js');
  return new WaitObserver(context, !terms.keepsNoState);
}

export class WaitingAcquire {
  /** While it is under way. */
  wait: Wait | undefined;
  readonly log = new WaitLog();

  private readonly caller: Caller;
  private thrown: unknown;

  constructor(caller: Caller) {
    this.caller = caller;
  }

  /** Gives whatever the lock does. */
  async run(): Promise<unknown> {
    const { caller } = this;
    const { lock, context } = caller;
    this.wait = watch(caller);
    const removeTap = addTap(this.log);
    try {
      return await (lock.runOnce?.(context, (report) => caller.report(report)) ?? lock.acquire?.(context));
    } catch (error) {
      throw (this.thrown = error);
    } finally {
      removeTap();
      this.wait?.stop();
      this.wait = undefined;
    }
  }

  /** What went wrong after the wait had ended is no time limit. */
  classify(error: unknown, waitedMs: number): ThrowKind {
    return error === this.thrown ? this.log.classify(this.caller, error, waitedMs) : 'error';
  }
}
