// Writes a schedule of the search down as a trace.

import { version } from '../support/package.ts';
import { hideSecretOptions } from '../support/secrets.ts';
import type { NextStep } from '../worker/stepping/protocol.ts';
import { stepOf } from './model.ts';
import { hostOf } from './rules.ts';
import type { Lab } from './runner.ts';
import { sourceLineOf } from './source-line.ts';
import { DEAD_HOLDER, NEWCOMER, type Observation, type State, trailOf } from './state.ts';
import { TRACE_FORMAT, TRACE_VERSION, type Trace, type TraceStep, type TraceVerdict } from './trace.ts';

export function describeStep(who: number, step: NextStep, { result = 'ok', outcome }: Partial<Observation>): TraceStep {
  if (step.kind === 'begin') return { type: 'begin', who, name: step.name, outcome };
  return { type: 'call', who, name: step.name, path: step.path, result, source: sourceLineOf(step.origin), outcome };
}

function nameCast(cast: readonly number[], hosts: number): Trace['contenders'] {
  let letters = 0;
  return cast.map((who) => {
    const host = hostOf(who, hosts);
    if (who === DEAD_HOLDER) return { name: 'old holder', role: 'dead-holder', host };
    if (who >= NEWCOMER) return { name: host === 0 ? 'newcomer' : `newcomer ${host + 1}`, role: 'newcomer', host };
    return { name: 'ABCDEFGH'.charAt(letters++), role: 'contender', host };
  });
}

/** It has no source lines and no detail yet: those come from the replay. */
export function draftTrace(state: State, verdict: TraceVerdict, { setting: { lock, site, timing } }: Lab): Trace {
  // Of a newcomer's tries, the first is enough to show. A replay keeps trying until the wedge deadline.
  const trail = trailOf(state).filter(({ auditMs, timeMs }) => verdict !== 'wedged' || (auditMs ?? timeMs) === timeMs);
  const cast = [...new Set(trail.flatMap(({ move }) => (move.type === 'pause' ? [] : [move.who])))];
  const steps = trail.map((after): TraceStep => {
    const { move, parent } = after;
    if (move.type === 'pause') return move;
    const who = cast.indexOf(move.who);
    if (move.type === 'kill') return { type: 'kill', who };
    const taken: NextStep = move.type === 'skip' ? { kind: 'begin', name: 'skip' } : stepOf(parent, move.who).next;
    return describeStep(who, taken, stepOf(after, move.who));
  });
  const { leaseMs, renewMs, watchMs, wedgeAfterMs } = timing;
  return {
    format: TRACE_FORMAT,
    version: TRACE_VERSION,
    lockraceVersion: version,
    verdict,
    detail: '',
    lock: {
      name: lock.info.name,
      spec: lock.spec,
      version: lock.info.version,
      options: hideSecretOptions(lock.options),
    },
    fs: site.facts.fs,
    hosts: site.hosts.length,
    timing: { leaseMs, renewMs, watchMs, wedgeAfterMs },
    contenders: nameCast(cast, site.hosts.length),
    steps,
  };
}
