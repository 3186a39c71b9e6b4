// Holds the worker before each call, until the runner decides what becomes of it.
import { constants } from 'node:os';
import { getSystemErrorName } from 'node:util';
import type { Context } from '../../../../locks/support/contract.ts';
import type { Call } from '../../../calls/call.ts';
import { effectsOf } from '../../../calls/effects.ts';
import { type Decision, isUnderWay, RUN, type Stop } from '../../../calls/held-contender.ts';
import { hasOrdersAtGate, queue, waitAtGate } from '../../channel.ts';
import { describeResult, openEffects, opOfCall } from '../../describe.ts';
import { withSlashes } from '../../paths.ts';
import type { Session } from '../../session.ts';
import { callCounter } from '../../taps.ts';
import type { TracedLock } from '../../traced/stepping.ts';
import { findOrigin } from '../intercept/origin.ts';
import { type Injection, type NodeCall, type Outcome, type Tap, unseen } from '../intercept/steps.ts';
import { goesByFolders } from './hidden-paths.ts';
import { type Arrival, type Errand, type GateNote, type Order, packNote, SHORT_ORDERS } from './protocol.ts';
import { moveSetTimes } from './set-times.ts';
import { restoreTree, saveTree } from './snapshot.ts';
import { awaitFileTick, type VirtualClock } from './virtual-clock.ts';

const { parse } = JSON;

export interface GateOptions {
  /** How calls are described for people, which is costly. */
  label?(call: NodeCall, context: Context): string;
  /** Each arrival says how far the clock has been moved. */
  tellsClock?: boolean;
  clock?: VirtualClock;
  /** The runner knows what the first stop will be. */
  isExpected?: boolean;
}

/** As Node would throw it. It has no name for ESTALE, so a lock that compares `code` with that misses it here too. */
function systemError(name: string, { name: syscall, path }: NodeCall): Error {
  const errno = -constants.errno[name as keyof typeof constants.errno];
  const code = getSystemErrorName(errno);
  return Object.assign(new Error(`${code}: injected failure, ${syscall} '${path}'`), { errno, code, syscall, path });
}

function tell(note: GateNote): void {
  queue(packNote(note));
}

export class Gate implements Tap {
  /** Nothing is held any more. */
  isOpen = false;

  private readonly session: Session;
  private readonly options: GateOptions;
  private readonly count: ReturnType<typeof callCounter>;
  private isExpected: boolean;
  private result: string | undefined;
  /** How many steps it has taken unasked, if it was told to run on. */
  private ranOn: number | undefined;
  /** The call after which it is to stop. Until that returns, no other is held. */
  private last: { call: NodeCall; stop: Stop & { at: 'call' }; failed: boolean } | undefined;

  constructor(session: Session, options: GateOptions) {
    this.session = session;
    this.options = options;
    this.count = callCounter(session);
    this.isExpected = options.isExpected === true;
  }

  /** Blocks until the runner has decided. Undefined once the gate is open. */
  pass(next: Stop): Decision | undefined {
    if (this.isOpen) return undefined;
    const { clock } = this.options;
    if (!this.isExpected) tell(this.arrivalAt(next));
    this.isExpected = false;
    this.result = undefined;
    if (this.ranOn !== undefined && isUnderWay(next, this.ranOn++)) {
      clock?.beginStep();
      return RUN;
    }
    for (;;) {
      const line = waitAtGate();
      const order: Order = SHORT_ORDERS.get(line) ?? parse(line);
      if (order.do === 'resume') {
        this.isOpen = true;
        return undefined;
      }
      if (order.do === 'run' || order.do === 'fail' || order.do === 'skip') {
        clock?.beginStep(order.epochs);
        this.ranOn = order.runsOn ? 0 : undefined;
        return order;
      }
      tell({ answer: unseen(() => this.runErrand(order)) ?? null });
    }
  }

  /** With `isLast` it reports the stop, and opens by itself. */
  passOrEnd(next: Stop, isLast: boolean): Decision | undefined {
    // Orders that are left were meant for steps that it did not take, and each must still be answered.
    if (!isLast || hasOrdersAtGate()) return this.pass(next);
    if (!this.isOpen) tell({ ...this.arrivalAt(next), ends: true });
    this.isOpen = true;
    return undefined;
  }

  before(call: NodeCall): Injection | undefined {
    if (this.isOpen || this.last) return undefined;
    const { phase, index } = this.count();
    const stop = { at: 'call', thread: 0, call: this.describe(call), phase, index } as const;
    const decision = this.pass(stop);
    if (!decision || decision.do === 'skip') return undefined;
    if (decision.thenStop) this.last = { call, stop, failed: decision.do === 'fail' };
    if (decision.do === 'run') return undefined;
    this.session.injecting = true;
    return { error: systemError(decision.errno, call), afterEffect: decision.afterEffect };
  }

  after(call: NodeCall, outcome: Outcome): void {
    const { clock } = this.options;
    this.result = describeResult(call, outcome);
    if (clock && !outcome.failed && outcome.value && effectsOf({ op: opOfCall(call) }).tellsTime) {
      clock.translate(outcome.value as Record<string, unknown>);
    }
    if (this.last?.call !== call) return;
    const { stop, failed } = this.last;
    this.last = undefined;
    const { phase, index } = stop;
    if (!failed) this.session.report({ type: 'held', phase, index, name: call.name, path: stop.call.label });
    this.pass({ at: 'returned' });
  }

  private arrivalAt(next: Stop): Arrival {
    const { clock } = this.options;
    return {
      result: this.result,
      timed: clock?.fileTimeWasRead ? 'files' : clock?.wasRead ? 'clock' : undefined,
      next,
      sleptMs: clock?.stepSleptMs || undefined,
      clockMs: this.options.tellsClock ? clock?.skippedMs : undefined,
    };
  }

  private runErrand(errand: Errand): unknown {
    const { dir, id } = this.session.context;
    if (errand.do === 'kill') return (this.session.lock as TracedLock).killAll();
    if (errand.do === 'script') {
      const result = this.session.lock.runScript?.(errand.order, dir);
      const { clock } = this.options;
      if (clock && errand.order.script === 'setup') moveSetTimes(dir, clock.start.wallMs);
      return result;
    }
    if (errand.do === 'restore') return restoreTree(dir, errand.entries);
    return errand.do === 'save' ? saveTree(dir, id) : awaitFileTick(`${dir}/../tick-${process.pid}`);
  }

  private describe(call: NodeCall): Call {
    const { kind, name, path, target, fd, traced } = call;
    const { context } = this.session;
    const paths: string[] = [];
    for (const one of traced?.paths ?? (kind === 'fs' && fd === undefined ? [path, target] : [])) {
      if (one?.startsWith(context.dir)) paths.push(withSlashes(one.slice(context.dir.length + 1)));
    }
    // Only a search asks what a call depends on, and it has no labels.
    if (!this.options.label && goesByFolders(call)) paths.push('');
    const opens = openEffects(call);
    return {
      op: opOfCall(call),
      name,
      label: this.options.label?.(call, context) ?? '*',
      paths,
      creates: opens?.creates,
      truncates: opens?.truncates,
      pid: kind === 'probe' && !traced ? Number(path.split('/')[2]) : undefined,
      source: this.options.label && (call.origin ?? findOrigin()),
    };
  }
}
