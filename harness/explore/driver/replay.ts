// Follows a trace, and hands the history to the judge.
import { eventsOf, type History } from '../../history/events.ts';
import { type Judgement, judge, type Verdict } from '../../judge/judge.ts';
import { runTrial } from '../../run/run-trial.ts';
import { now } from '../../support/clock.ts';
import { countMostTries } from '../model/audit.ts';
import { type Trace, type TraceStep, variationsOf } from '../trace.ts';
import { VARIATIONS } from '../variations.ts';
import { ReplayAttempt } from './replay-attempt.ts';
import type { SearchSite } from './search-site.ts';

const MAX_GOES = 5;
/** Some draws cannot be seeded: those of mkdtemp, and those made before a schedule begins. */
const BY_LOT = { goes: 30, ms: 15_000 };
/** Too few to use up a waiter's retries. */
const FEW_TRIES = 15;

export interface Replay {
  /** `not-reproduced`: every step went as in the trace, but the judge did not find what the trace says. */
  status: 'reproduced' | 'diverged' | 'not-reproduced';
  /** The judge's, on what was run. */
  verdict: Verdict;
  detail: string;
  /** The step at which it diverged, counted from 1. */
  step?: number;
  /** The steps that went as in the trace, with today's source lines. */
  followed: TraceStep[];
  history: History;
}

const DECLARE_THRESHOLD =
  'if a holder is meant to lose the lock after so long, say when, as with --lock-option expires=10m';

/** Whether time passes while somebody who is never killed holds. */
function pausesHolder(steps: readonly TraceStep[]): boolean {
  const dead = steps.flatMap((step) => (step.type === 'kill' ? step.who : []));
  const first = steps.findIndex((step) => 'outcome' in step && step.outcome === 'acquired' && !dead.includes(step.who));
  return steps.slice(first).some(({ type }) => type === 'pause');
}

/** A simulated wait has fewer than a real one, and a lock may be counting them. */
function countTries(events: History['events']): number {
  const refused = eventsOf({ events }, 'refused').map(({ who }) => who);
  return Math.max(...[...new Set(refused)].map((who) => refused.filter((one) => one === who).length));
}

/** The judge numbers contenders, and a trace names them. */
function explain(trace: Trace, { findings, leaders, remark }: Judgement, { header, events }: History): string {
  const { contenders, verdict, tracer, waits, steps } = trace;
  const names = leaders.map((who) => contenders[who]?.name).sort();
  const parts =
    verdict === 'multi-leader' ? [`${names.join(' and ')} hold the lock at once`, remark] : [findings[verdict]];
  if (contenders.some(({ role }) => role === 'dead-holder')) {
    parts.push('it starts from the lock of a holder that was killed, which --crashes does not count');
  }
  for (const variation of variationsOf(trace)) parts.push(`it needs ${VARIATIONS[variation].needs}`);
  if (tracer && !header.expires && verdict === 'multi-leader' && pausesHolder(steps)) parts.push(DECLARE_THRESHOLD);
  if (waits === 'simulated') parts.push('its waits were simulated');
  else if (waits && (verdict === 'wedged' || steps.some(({ type }) => type === 'pause')))
    parts.push('its waits were real');
  if (waits === 'simulated' && verdict === 'wedged') parts.push(`the lock was tried ${countTries(events)} times`);
  return parts.filter(Boolean).join('; ');
}

function conclude(trace: Trace, { followed, divergence, sightings }: ReplayAttempt, history: History): Replay {
  const judgement = judge(history);
  const { verdict, findings } = judgement;
  const common = { verdict, followed, history };
  const trouble = findings.error ?? findings.unsupported;
  if (followed.length < trace.steps.length) {
    const detail = [divergence, trouble].filter(Boolean).join('; ') || (findings.inconclusive ?? 'the replay stopped');
    return { ...common, status: 'diverged', step: followed.length + 1, detail };
  }
  const isShown = trace.verdict === 'wedged' ? verdict === 'wedged' : findings[trace.verdict] !== undefined;
  if (isShown && sightings.has('signal')) {
    const detail = `the lock sent ${sightings.named('signal')} to another process, which cannot act on it while it is held`;
    return { ...common, status: 'not-reproduced', detail };
  }
  if (isShown) return { ...common, status: 'reproduced', detail: explain(trace, judgement, history) };
  const instead = verdict === 'ok' ? 'nothing wrong' : `${verdict}: ${findings[verdict]}`;
  return {
    ...common,
    status: 'not-reproduced',
    detail: `every step went as in the trace, but the judge finds ${instead}`,
  };
}

/** A go that fails is repeated if the machine was so slow that a lease may have run out unasked, or if luck had a part. */
async function follow(
  trace: Trace,
  { setting, resources, header, signal }: SearchSite,
  mostTries: number,
): Promise<Replay> {
  const startedAt = now();
  for (let goes = 1; ; goes++) {
    const attempt = new ReplayAttempt(trace, mostTries);
    const history = await runTrial(setting, resources, header, (context) => attempt.run(context));
    signal.throwIfAborted();
    const outcome = conclude(trace, attempt, history);
    const wasSlow = attempt.lostMs > setting.timing.leaseMs / 4 || outcome.verdict === 'inconclusive';
    // Slowness cannot be why a newcomer got the lock.
    const mayRepeat =
      wasSlow && !(trace.verdict === 'wedged' && outcome.status === 'not-reproduced' && outcome.verdict === 'ok');
    const drewLots =
      (attempt.sightings.has('draw') && !setting.lock.known.keepsNoState) ||
      trace.steps.some((step) => 'name' in step && step.name === 'mkdtemp');
    const mayBeLuck = outcome.status === 'diverged' && drewLots && now() - startedAt < BY_LOT.ms;
    if (outcome.status === 'reproduced' || goes >= (mayBeLuck ? BY_LOT.goes : mayRepeat ? MAX_GOES : 1)) return outcome;
  }
}

export async function replay(trace: Trace, site: SearchSite): Promise<Replay> {
  const outcome = await follow(trace, site, countMostTries(trace.tracer !== undefined));
  // All its retries did not get a waiter the lock, so fewer may be spread over the time that is to be shown.
  const gaveUp = trace.verdict === 'wedged' && outcome.status === 'not-reproduced' && outcome.verdict === 'error';
  return gaveUp && trace.waits === 'simulated' ? follow(trace, site, FEW_TRIES) : outcome;
}
