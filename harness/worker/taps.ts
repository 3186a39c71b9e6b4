// What a session does with the lock's intercepted calls.
import { relative, resolve, sep } from 'node:path';
import type { Context } from '../../locks/support/contract.ts';
import { effectsOf } from '../calls/effects.ts';
import type { CallDetails, Phase, WorkerReport } from '../history/events.ts';
import { describePath, describeResult, openEffects, opOfCall } from './describe.ts';
import { findOrigin } from './node/intercept/origin.ts';
import type { NodeCall, Outcome, Tap } from './node/intercept/steps.ts';

/** The part of a session that a tap needs. */
export interface Reporter {
  context: Context;
  phase: Phase;
  phaseNumber: number;
  wokeAt?: number;
  readClock(): number;
  report(report: WorkerReport): void;
}

export interface CallNumber {
  phase: Phase;
  index: number;
}

/** Numbers calls from 1 within each acquire, renew or release. Call the result once as each call begins. */
export function callCounter(session: Reporter): () => CallNumber {
  let phaseNumber = -1;
  let index = 0;
  return (): CallNumber => {
    index = session.phaseNumber === phaseNumber ? index + 1 : 1;
    phaseNumber = session.phaseNumber;
    return { phase: session.phase, index };
  };
}

function detail({ kind, name, path, target, args, origin }: NodeCall, { dir }: Context): CallDetails {
  const paths = kind === 'fs' ? [path, target].flatMap((one) => (one === undefined ? [] : relative(dir, one))) : [];
  const pid = kind === 'probe' ? Number(name === 'kill' ? args[0] : /\d+/.exec(path)?.[0]) || undefined : undefined;
  return { source: origin ?? findOrigin(), raw: { own: process.pid, paths, pid } };
}

export function traceTap(session: Reporter, inDetail = false): Tap {
  const count = callCounter(session);
  const numbers = new WeakMap<NodeCall, CallNumber>();
  return {
    before: (call: NodeCall): undefined => void numbers.set(call, count()),
    after(call: NodeCall, outcome: Outcome): void {
      const number = numbers.get(call);
      if (!number) return;
      const what = {
        name: call.name,
        path: describePath(call, session.context),
        result: describeResult(call, outcome),
      };
      const kind = { creates: openEffects(call)?.creates || undefined, probes: call.kind === 'probe' || undefined };
      session.report({ type: 'call', ...number, ...what, ...kind, ...(inDetail && detail(call, session.context)) });
    },
  };
}

/**
 * Sees a lock that renews by itself do so: a successful call that refreshes the lock's path, or `lock.lock` as
 * libraries name it. A temporary file does not count, since writing one renews nothing.
 */
export function heartbeatTap(session: Reporter): Tap {
  // As a call's path is: on Windows that changes its separators.
  const path = resolve(session.context.path);
  const startedAt = new WeakMap<NodeCall, number>();
  const isHeartbeat = (call: NodeCall): boolean => {
    const touched = call.target ?? call.path;
    const { refreshes } = effectsOf({ op: opOfCall(call) });
    if (!refreshes) return false;
    const inside = refreshes === 'file and folder' && touched.startsWith(path + sep);
    return inside || touched === path || touched === `${path}.lock`;
  };
  return {
    before(call: NodeCall): undefined {
      // It may write a time that it read when it woke, and have been paused since.
      if (isHeartbeat(call)) startedAt.set(call, session.wokeAt ?? session.readClock());
    },
    after(call: NodeCall, outcome: Outcome): void {
      const since = startedAt.get(call);
      if (since !== undefined && !outcome.failed) session.report({ type: 'renewed', since, heartbeat: true });
    },
  };
}
