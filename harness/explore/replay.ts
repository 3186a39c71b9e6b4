// Follows a trace with real processes, real kills and real clocks, and hands the history to the judge.
import { setTimeout as sleep } from 'node:timers/promises';
import type { History } from '../history/events.ts';
import { type Judgement, judge, type Verdict } from '../judge/judge.ts';
import { runTrial } from '../run/run-trial.ts';
import type { Trial } from '../run/trial.ts';
import { now } from '../support/clock.ts';
import { Conductor } from './conductor.ts';
import { describeStep } from './make-trace.ts';
import type { Lab } from './runner.ts';
import type { Trace, TraceStep } from './trace.ts';
import { sayStep } from './trace-table.ts';

const MAX_TRIES = 5;
/** How long the last state is kept, so that an overlap can be measured. */
const LINGER_MS = 5;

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

function samePath(a: string, b: string): boolean {
  return a === b || a.includes('*') || b.includes('*');
}

function isSameStep(wanted: TraceStep, found: TraceStep): boolean {
  if (wanted.type === 'call' && found.type === 'call')
    return wanted.name === found.name && samePath(wanted.path, found.path);
  if (wanted.type !== 'begin' || found.type !== 'begin') return false;
  return found.name === (wanted.name === 'skip' ? 'check' : wanted.name);
}

/** One go at a trace. */
class Performance {
  readonly followed: TraceStep[] = [];
  divergence: string | undefined;
  /** Time that the trace does not ask for. */
  lostMs = 0;

  private readonly trace: Trace;

  constructor(trace: Trace) {
    this.trace = trace;
  }

  async run(trial: Trial): Promise<void> {
    const { trace } = this;
    const conductor = new Conductor(trial, { foreign: !trial.setting.lock.known.staysInSight });
    trial.undo.push(() => conductor.discardAll());
    // All are up and warm before the first step, since a lease runs while one starts.
    for (const [who, { host }] of trace.contenders.entries()) await conductor.seat(who, host);
    for (const player of conductor.players.values()) await conductor.ask(player, { do: 'tick' }, trial.timing.hangMs);

    for (const step of trace.steps) {
      const started = now();
      if (step.type === 'pause') await trial.sleep(step.ms);
      else if (step.type === 'kill') await conductor.kill(await conductor.seat(step.who, 0));
      const done = step.type === 'pause' || step.type === 'kill' ? step : await this.take(conductor, step);
      if (step.type !== 'pause') this.lostMs += now() - started;
      if (!done) return;
      this.followed.push(done);
    }
    if (trace.verdict === 'wedged') await this.keepTrying(trial, conductor);
    else await sleep(LINGER_MS);
  }

  private async take(
    conductor: Conductor,
    wanted: TraceStep & { type: 'call' | 'begin' },
  ): Promise<TraceStep | undefined> {
    const { who } = wanted;
    const name = this.trace.contenders[who]?.name;
    const player = await conductor.seat(who, 0);
    const { next } = player;
    const offered = describeStep(who, next, {});
    if (!isSameStep(wanted, offered)) {
      this.divergence = `the trace has ${name} do "${sayStep(wanted, false)}", but it now does "${sayStep(offered, false)}"`;
      return undefined;
    }
    const skips = wanted.type === 'begin' && wanted.name === 'skip';
    const seen = await conductor.step(player, skips ? 'skip' : 'go');
    const done = describeStep(who, skips ? { kind: 'begin', name: 'skip' } : next, seen);
    if (seen.outcome === wanted.outcome && (wanted.type === 'begin' || seen.result === wanted.result)) return done;
    this.divergence = `the trace has ${name} get "${sayStep(wanted, true)}", but it now gets "${sayStep(done, true)}"`;
    return undefined;
  }

  /** The newcomers try every watch interval until the wedge deadline, and then twice more. */
  private async keepTrying(trial: Trial, conductor: Conductor): Promise<void> {
    const { watchMs, wedgeAfterMs } = trial.timing;
    const newcomers = [...conductor.players.values()].filter(
      ({ who }) => this.trace.contenders[who]?.role === 'newcomer',
    );
    const allRefused = async (): Promise<boolean> => {
      for (const player of newcomers) {
        let outcome: string | undefined;
        for (const limit = now() + trial.timing.hangMs; !outcome && now() < limit; )
          ({ outcome } = await conductor.step(player));
        if (outcome !== 'refused') return false;
      }
      return true;
    };
    for (const deadline = now() + wedgeAfterMs; now() < deadline; ) {
      // A lock that waits by itself keeps its own pace: it may be counting its tries.
      if (!trial.setting.lock.info.blocking) await trial.sleep(Math.min(watchMs, deadline - now() + 1));
      if (!(await allRefused())) return;
    }
    trial.record({ type: 'deadline' });
    if ((await allRefused()) && (await allRefused())) trial.record({ type: 'gave-up' });
  }
}

/** The judge numbers contenders, and a trace names them. */
function explain({ contenders, verdict }: Trace, { findings }: Judgement): string {
  const leaders = /^contenders ([\d, ]+) led at once/.exec(findings[verdict] ?? '')?.[1]?.split(', ');
  const names = leaders?.map((who) => contenders[Number(who)]?.name).sort();
  return names ? `${names.join(' and ')} hold the lock at once` : (findings[verdict] ?? '');
}

function conclude(trace: Trace, { followed, divergence }: Performance, history: History): Replay {
  const judgement = judge(history);
  const { verdict, findings } = judgement;
  const common = { verdict, followed, history };
  const trouble = findings.error ?? findings.unsupported;
  if (followed.length < trace.steps.length) {
    const detail = [divergence, trouble].filter(Boolean).join('; ') || (findings.inconclusive ?? 'the replay stopped');
    return { ...common, status: 'diverged', step: followed.length + 1, detail };
  }
  const isShown = trace.verdict === 'wedged' ? verdict === 'wedged' : findings[trace.verdict] !== undefined;
  if (isShown) return { ...common, status: 'reproduced', detail: explain(trace, judgement) };
  const instead = verdict === 'ok' ? 'nothing wrong' : `${verdict}: ${findings[verdict]}`;
  return {
    ...common,
    status: 'not-reproduced',
    detail: `every step went as in the trace, but the judge finds ${instead}`,
  };
}

/** A go that fails is repeated if the machine was so slow that a lease may have run out unasked. */
export async function replay(trace: Trace, { setting, rig, header, signal }: Lab): Promise<Replay> {
  for (let tries = 1; ; tries++) {
    const performance = new Performance(trace);
    const history = await runTrial(setting, rig, header, (trial) => performance.run(trial));
    signal.throwIfAborted();
    const outcome = conclude(trace, performance, history);
    const wasSlow = performance.lostMs > setting.timing.leaseMs / 4 || outcome.verdict === 'inconclusive';
    // Slowness cannot be why a newcomer got the lock.
    const mayRepeat =
      wasSlow && !(trace.verdict === 'wedged' && outcome.status === 'not-reproduced' && outcome.verdict === 'ok');
    if (outcome.status === 'reproduced' || tries >= (mayRepeat ? MAX_TRIES : 1)) return outcome;
  }
}
