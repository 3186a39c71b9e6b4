// Writes a schedule of the search down as a trace.
import type { StepResult, Stop } from '../../calls/held-contender.ts';
import { version } from '../../support/package.ts';
import { hideSecretOptions } from '../../support/secrets.ts';
import { sourceLineOf } from '../../support/source-line.ts';
import { DEAD_HOLDER, type Flaw, NEWCOMER, outcomeOf, type State, stepOf, trailOf } from '../model/state.ts';
import { MAX_REAL_WAIT_MS, TRACE_FORMAT, TRACE_VERSION, type Trace, type TraceStep, toTraceStep } from '../trace.ts';
import type { Variation } from '../variations.ts';
import { roleOf } from './node-executor.ts';
import type { SearchSite } from './search-site.ts';

/** `skips`: the stop was passed with the decision `skip`. */
export function describeStep(
  who: number,
  stop: Stop,
  { result = 'ok', claims }: StepResult,
  skips: boolean,
): TraceStep {
  const outcome = outcomeOf(claims);
  const step = toTraceStep(who, stop);
  if (stop.at === 'call' && step.type === 'call')
    return { ...step, result, source: sourceLineOf(stop.call.source), outcome };
  if (!skips) return { ...step, outcome };
  return {
    type: 'begin',
    who,
    name: 'skip',
    of: step.name === 'renew' || step.name === 'timer' ? step.name : undefined,
    outcome,
  };
}

function nameCast(cast: readonly number[], hosts: number, waiters: readonly number[]): Trace['contenders'] {
  let letters = 0;
  return cast.map((who) => {
    const { host, rank } = roleOf(who, hosts);
    if (who === DEAD_HOLDER) return { name: 'old holder', role: 'dead-holder', host, rank };
    if (who >= NEWCOMER)
      return { name: host === 0 ? 'newcomer' : `newcomer ${host + 1}`, role: 'newcomer', host, rank };
    return {
      name: 'ABCDEFGH'.charAt(letters++),
      role: 'contender',
      host,
      rank,
      waits: waiters.includes(who) || undefined,
    };
  });
}

/** How long a replay in real time would stand still. */
function sumWaitsMs(state: State): number {
  return trailOf(state).reduce((sum, after) => {
    const { move, audit } = after;
    if (audit?.ageings) return sum;
    return sum + (move.type === 'pause' ? move.ms : move.type === 'step' ? (stepOf(after, move.who).sleptMs ?? 0) : 0);
  }, 0);
}

/** It has no paths, source lines or detail yet: those come from the replay. */
export function draftTrace(
  state: State,
  verdict: Flaw,
  { setting }: SearchSite,
  variations: readonly Variation[],
  quiet: readonly string[] = [],
): Trace {
  const { lock, site, timing } = setting;
  // Of an audit's tries, the first is enough to show. A replay keeps trying until the wedge deadline.
  const trail = trailOf(state).filter(
    ({ audit, timeMs }) => verdict !== 'wedged' || (audit?.sinceMs ?? timeMs) === timeMs,
  );
  const cast = [...new Set(trail.flatMap(({ move }) => ('who' in move ? [move.who] : [])))];
  const steps = trail.flatMap((after): TraceStep[] => {
    const { move, parent } = after;
    if (move.type === 'audit') return [];
    if (move.type === 'inspect') return [{ type: 'invariant' }];
    if (move.type === 'pause') return [move];
    const who = cast.indexOf(move.who);
    if (move.type === 'kill') return [{ type: 'kill', who }];
    return [describeStep(who, stepOf(parent, move.who).next, stepOf(after, move.who), move.type === 'skip')];
  });
  const { leaseMs, renewMs, watchMs, wedgeAfterMs } = timing;
  // Its pauses are among the steps.
  const [variation, ...more] = variations.filter((one) => one !== 'aged');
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
      setup: lock.exec?.setup,
      invariant: lock.exec?.invariant,
    },
    tracer: lock.isTraced ? { quiet: [...quiet] } : undefined,
    waits: sumWaitsMs(state) > MAX_REAL_WAIT_MS ? 'simulated' : 'real',
    fs: site.facts.fs,
    hosts: site.hosts.length,
    timing: { leaseMs, renewMs, watchMs, wedgeAfterMs },
    variation,
    moreVariations: more.length > 0 ? more : undefined,
    contenders: nameCast(cast, site.hosts.length, verdict === 'wedged' ? (state.audit?.subjects ?? []) : []),
    steps,
  };
}
