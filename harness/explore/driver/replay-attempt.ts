// One go at a trace, with real processes, real kills and real clocks.
import { setTimeout as sleep } from 'node:timers/promises';
import { type HeldContender, RUN, type Stop } from '../../calls/held-contender.ts';
import type { TrialContext } from '../../run/trial-context.ts';
import { now } from '../../support/clock.ts';
import { type Outcome, outcomeOf } from '../model/state.ts';
import { type Trace, type TraceStep, toTraceStep } from '../trace.ts';
import { sayStep } from '../trace-table.ts';
import { describeStep } from './make-trace.ts';
import { NodeExecution } from './node-execution.ts';

/** How long the last state is kept, so that an overlap can be measured. */
const LINGER_MS = 5;
const MAX_STEPS_PER_TRY = 1000;

type Turn = TraceStep & { type: 'call' | 'begin' };

function samePath(a: string, b: string): boolean {
  return a === b || a.includes('*') || b.includes('*');
}

function isSameStep(wanted: Turn, found: Turn): boolean {
  if (wanted.type === 'call' && found.type === 'call')
    return wanted.name === found.name && samePath(wanted.path, found.path);
  if (wanted.type !== 'begin' || found.type !== 'begin') return false;
  return found.name === (wanted.name === 'skip' ? 'check' : wanted.name);
}

export class ReplayAttempt {
  readonly followed: TraceStep[] = [];
  divergence: string | undefined;
  /** Time that the trace does not ask for. */
  lostMs = 0;

  private readonly trace: Trace;

  constructor(trace: Trace) {
    this.trace = trace;
  }

  async run(context: TrialContext): Promise<void> {
    const { contenders, variation, steps, verdict } = this.trace;
    const execution = await NodeExecution.open(context, {
      roles: contenders.map(({ host, rank }, who) => ({ who, host, rank: rank ?? who + 1 })),
      variation,
      // What a module has kept from the search's schedules must not be what makes the finding.
      fresh: !context.setting.lock.known.keepsNoState,
      firesHeartbeatOnly: contenders.every(({ rank }) => rank === undefined),
    });
    context.cleanUps.push(() => execution.discardAll());
    // All are up and warm before the first step, since a lease runs while one starts.
    const cast = [];
    for (const who of contenders.keys()) cast.push(await execution.contender(who));
    await Promise.all(cast.map((held) => held.runErrand({ do: 'tick' })));

    for (const step of steps) {
      const started = now();
      if (step.type === 'pause') await context.waits.until(() => false, step.ms);
      else if (step.type === 'kill') await cast[step.who]?.kill();
      const isTurn = step.type === 'call' || step.type === 'begin';
      const done = isTurn ? await this.take(cast[step.who] as HeldContender, step) : step;
      if (step.type !== 'pause') this.lostMs += now() - started;
      if (!done) return;
      this.followed.push(done);
    }
    const subjects = cast.filter((_, who) => contenders[who]?.role === 'newcomer' || contenders[who]?.waits);
    await (verdict === 'wedged' ? this.keepTrying(context, subjects) : sleep(LINGER_MS));
  }

  private async take(contender: HeldContender, wanted: Turn): Promise<TraceStep | undefined> {
    const { who } = wanted;
    const name = this.trace.contenders[who]?.name;
    const stop = contender.stops[0] as Stop;
    const offered = toTraceStep(who, stop);
    if (!isSameStep(wanted, offered)) {
      this.divergence = `the trace has ${name} do "${sayStep(wanted, false)}", but it now does "${sayStep(offered, false)}"`;
      return undefined;
    }
    const skips = wanted.type === 'begin' && wanted.name === 'skip';
    const seen = await contender.step(0, skips ? { do: 'skip' } : RUN);
    const done = describeStep(who, stop, seen, skips);
    const isSameResult = wanted.type === 'begin' || seen.result === wanted.result;
    if (isSameResult && outcomeOf(seen.claims) === wanted.outcome) return done;
    this.divergence = `the trace has ${name} get "${sayStep(wanted, true)}", but it now gets "${sayStep(done, true)}"`;
    return undefined;
  }

  /** They try every watch interval until the wedge deadline, and then twice more. */
  private async keepTrying({ setting, recorder, waits }: TrialContext, subjects: HeldContender[]): Promise<void> {
    const { watchMs, wedgeAfterMs } = setting.timing;
    const allRefused = async (): Promise<boolean> => {
      for (const subject of subjects) {
        let outcome: Outcome | undefined;
        // By steps and not by time, since one sleep may outlast any deadline.
        for (let left = MAX_STEPS_PER_TRY; !outcome && left > 0; left--) {
          outcome = outcomeOf((await subject.step(0, RUN)).claims);
        }
        if (outcome !== 'refused') return false;
      }
      return true;
    };
    for (const deadline = now() + wedgeAfterMs; now() < deadline; ) {
      // A lock that waits by itself keeps its own pace: it may be counting its tries.
      if (!setting.lock.info.blocking) await waits.until(() => false, Math.min(watchMs, deadline - now() + 1));
      if (!(await allRefused())) return;
    }
    recorder.record({ type: 'deadline' });
    const lastChange = recorder.events.findLast(({ type }) => type === 'fault' || type === 'released');
    const stranded = lastChange?.type === 'released' && this.trace.contenders.some(({ waits }) => waits);
    if ((await allRefused()) && (await allRefused()))
      recorder.record({ type: 'gave-up', stranded: stranded || undefined });
  }
}
