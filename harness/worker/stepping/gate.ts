// Holds the worker before each step, until the explorer says that it is its turn.
import { constants } from 'node:fs';
import { send, waitAtGate } from '../channel.ts';
import { describeOutcome, describePath } from '../describe.ts';
import { findOrigin } from '../intercept/origin.ts';
import { type NodeCall, type Outcome, type Tap, unseen } from '../intercept/steps.ts';
import { withSlashes } from '../paths.ts';
import type { Session } from '../session.ts';
import type { Arrival, NextStep, Order } from './protocol.ts';
import { restoreTree, saveTree } from './snapshot.ts';
import { awaitFileTick, type VirtualClock } from './virtual-clock.ts';

/** A lock that makes this many calls after the end is spinning, and its worker is given up. */
const MAX_CALLS_AFTER_END = 500;
const { parse } = JSON;

function openEffects(flags: unknown): { creates: boolean; truncates: boolean } {
  if (typeof flags === 'number') {
    return { creates: (flags & constants.O_CREAT) !== 0, truncates: (flags & constants.O_TRUNC) !== 0 };
  }
  const text = typeof flags === 'string' ? flags : 'r';
  return { creates: /[wa]/.test(text), truncates: text.includes('w') && !text.includes('x') };
}

function describeResult({ kind, name }: NodeCall, outcome: Outcome): string {
  if (outcome.failed) return describeOutcome(outcome);
  const { value } = outcome;
  if (kind === 'custom')
    return /^(true|false|-1|E[A-Z]+)$/.test(typeof value === 'object' ? '' : String(value)) ? String(value) : 'ok';
  // With `throwIfNoEntry: false`.
  if (name.endsWith('stat') && value === undefined) return 'ENOENT';
  const isEmpty = name === 'read' ? value === 0 : name === 'readdir' && (value as unknown[]).length === 0;
  return isEmpty ? 'empty' : 'ok';
}

export class Gate implements Tap {
  /** The schedule is over, and nothing is held any more. */
  ended = false;
  /** Calls that have begun and not returned. */
  inFlight = 0;
  onReturn: (() => void) | undefined;

  private readonly session: Session;
  private readonly clock: VirtualClock | undefined;
  private result: string | undefined;
  private passes = 0;
  private callsAfterEnd = 0;

  constructor(session: Session, clock: VirtualClock | undefined) {
    this.session = session;
    this.clock = clock;
  }

  /** Blocks until told to go on, and says how. */
  pass(next: NextStep): 'go' | 'skip' | 'end' {
    if (this.ended) return 'end';
    const { clock, result } = this;
    // The explorer knows that the first step is to begin an acquire.
    if (this.passes++ > 0) {
      const pid = this.passes === 2 ? process.pid : undefined;
      send({ type: 'note', body: { result, timed: clock?.wasRead || undefined, pid, next } satisfies Arrival });
    }
    this.result = undefined;
    for (;;) {
      const order: Order = parse(waitAtGate());
      if (order.do === 'end') {
        this.ended = true;
        return 'end';
      }
      if (order.do === 'go' || order.do === 'skip') {
        if (clock) Object.assign(clock, { wasRead: false, epochs: order.epochs ?? clock.epochs });
        return order.do;
      }
      send({ type: 'note', body: unseen(() => this.runErrand(order)) ?? null });
    }
  }

  before(call: NodeCall): undefined {
    this.inFlight++;
    if (!this.ended) this.pass(this.describe(call));
    else if (++this.callsAfterEnd > MAX_CALLS_AFTER_END) process.kill(process.pid, 'SIGKILL');
  }

  after(call: NodeCall, outcome: Outcome): void {
    this.inFlight--;
    this.result = describeResult(call, outcome);
    if (call.kind === 'fs' && call.name.endsWith('stat') && !outcome.failed && outcome.value) {
      this.clock?.translate(outcome.value as Record<string, unknown>);
    }
    this.onReturn?.();
  }

  private runErrand(order: Order): unknown {
    const { dir, id } = this.session.context;
    if (order.do === 'restore') return restoreTree(dir, order.entries);
    return order.do === 'save' ? saveTree(dir, id) : awaitFileTick(`${dir}/../tick-${process.pid}`);
  }

  private describe(call: NodeCall): NextStep {
    const { kind, name, path, target, fd, args } = call;
    const { context } = this.session;
    const named = kind === 'fs' && fd === undefined ? [path, ...(target === undefined ? [] : [target])] : [];
    return {
      kind,
      name,
      path: describePath(call, context),
      names: named
        .filter((one) => one.startsWith(context.dir))
        .map((one) => withSlashes(one.slice(context.dir.length + 1))),
      ...(name === 'open' ? openEffects(args[1]) : undefined),
      pid: kind === 'probe' ? Number(path.split('/')[2]) : undefined,
      origin: call.origin ?? findOrigin(),
    };
  }
}
