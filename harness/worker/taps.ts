// What a session does with the lock's intercepted calls.
import { resolve, sep } from 'node:path';
import type { CallRecord, Phase } from '../history/events.ts';
import { now } from '../support/clock.ts';
import { waitAtGate } from './channel.ts';
import { describeOutcome, describePath } from './describe.ts';
import type { NodeCall, Outcome, Tap } from './intercept/steps.ts';
import type { Session } from './session.ts';

/** Numbers calls from 1 within each acquire, renew or release. Call the result once for each call. */
export function callCounter(session: Session): (call: NodeCall) => CallRecord {
  let phaseNumber = -1;
  let index = 0;
  return (call: NodeCall): CallRecord => {
    index = session.phaseNumber === phaseNumber ? index + 1 : 1;
    phaseNumber = session.phaseNumber;
    return { phase: session.phase, index, name: call.name, path: describePath(call, session.context) };
  };
}

export function traceTap(session: Session): Tap {
  const count = callCounter(session);
  return {
    after: (call: NodeCall, outcome: Outcome): void =>
      session.report({ type: 'call', ...count(call), result: describeOutcome(outcome) }),
  };
}

export function holdTap(session: Session, phase: Phase, index: number): Tap {
  const count = callCounter(session);
  let armed = true;
  return {
    after(call: NodeCall): void {
      const record = count(call);
      if (!armed || record.phase !== phase || record.index !== index) return;
      armed = false;
      session.report({ type: 'held', ...record });
      waitAtGate();
    },
  };
}

const REFRESHES = new Set(['utimes', 'futimes', 'lutimes', 'write', 'writev', 'rename']);

/**
 * Sees a lock that renews by itself do so: a successful call that refreshes the lock's path, or `lock.lock` as
 * libraries name it. A temporary file does not count, since writing one renews nothing.
 */
export function heartbeatTap(session: Session): Tap {
  // As a call's path is: on Windows that changes its separators.
  const path = resolve(session.context.path);
  const startedAt = new WeakMap<NodeCall, number>();
  const refreshes = (call: NodeCall): boolean => {
    const touched = call.target ?? call.path;
    if (!REFRESHES.has(call.name)) return false;
    const inside = touched.startsWith(path + sep) && !call.name.startsWith('write');
    return inside || touched === path || touched === `${path}.lock`;
  };
  return {
    before(call: NodeCall): undefined {
      if (refreshes(call)) startedAt.set(call, now());
    },
    after(call: NodeCall, outcome: Outcome): void {
      const since = startedAt.get(call);
      if (since !== undefined && !outcome.failed) session.report({ type: 'renewed', since, heartbeat: true });
    },
  };
}
