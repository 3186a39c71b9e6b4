// One go at a trace, with real processes, real kills and, unless its waits are simulated, real clocks.
import { setTimeout as sleep } from 'node:timers/promises';
import { type HeldContender, RUN } from '../../calls/held-contender.ts';
import { OwnerNames } from '../../calls/owner-names.ts';
import { Sightings } from '../../calls/sightings.ts';
import { outage } from '../../run/faults.ts';
import type { NodeContender } from '../../run/node-contender.ts';
import type { TrialContext } from '../../run/trial-context.ts';
import { now } from '../../support/clock.ts';
import { type Outcome, outcomeOf } from '../model/state.ts';
import { type Trace, type TraceStep, variationsOf } from '../trace.ts';
import { followExactly, followLoosely, type Turn } from './follow-step.ts';
import { NodeExecution } from './node-execution.ts';
import { startClocks } from './node-executor.ts';
import { ReplayClock } from './replay-clock.ts';

/** How long the last state is kept, so that an overlap can be measured. */
const LINGER_MS = 5;
const MAX_STEPS_PER_TRY = 1000;
const MAX_RANK = 89;

function hasRanks({ contenders }: Trace): boolean {
  return contenders.some(({ rank }) => rank !== undefined);
}

export class ReplayAttempt {
  readonly followed: TraceStep[] = [];
  divergence: string | undefined;
  /** Time that the trace does not ask for. */
  lostMs = 0;
  readonly sightings = new Sightings();

  private readonly trace: Trace;
  /** In a simulated wait for the wedge deadline. */
  private readonly mostTries: number;

  constructor(trace: Trace, mostTries: number) {
    this.trace = trace;
    this.mostTries = mostTries;
  }

  async run(context: TrialContext): Promise<void> {
    const { contenders, steps, verdict, tracer, waits } = this.trace;
    const isSimulated = waits === 'simulated';
    const roles = contenders.map(({ host, rank, role }, who) => ({
      who,
      host,
      rank: rank ?? who + 1,
      longTimersAfter: role === 'newcomer' ? 1 : undefined,
    }));
    // One more asks the invariant, since all the others may be dead.
    const witness = steps.some(({ type }) => type === 'invariant')
      ? [{ who: roles.length, host: 0, rank: MAX_RANK }]
      : [];
    const execution = await NodeExecution.open(context, {
      roles: [...roles, ...witness],
      variations: variationsOf(this.trace),
      virtual: isSimulated ? { start: startClocks(), fileTimes: true } : undefined,
      isReplay: true,
      quiet: tracer?.quiet,
      // What a module has kept from the search's schedules must not be what makes the finding.
      fresh: !context.setting.lock.known.keepsNoState && !tracer,
      isUnranked: !hasRanks(this.trace),
      onSighting: (sighting) => this.sightings.add(sighting),
    });
    context.cleanUps.push(() => execution.discardAll());
    // All are up and warm before the first step, since a lease runs while one starts.
    const cast = [];
    for (const who of contenders.keys()) cast.push(await execution.contender(who));
    await execution.fill(0);
    await Promise.all(cast.map((held) => held.runErrand({ do: 'tick' })));
    const names = new OwnerNames(
      execution.owners.map((owner) => ({ ...owner, name: contenders[owner.who]?.name ?? '' })),
    );
    const clock = new ReplayClock(context, cast, isSimulated);

    for (const step of steps) {
      const started = now();
      if (step.type === 'pause') await clock.wait(step.ms);
      else if (step.type === 'kill') await cast[step.who]?.kill();
      else if (step.type === 'invariant') {
        // One host's cache must not pass for damage.
        if (context.setting.site.hosts.length > 1) await sleep(context.setting.timing.slackMs);
        await execution.inspect(roles.length);
      }
      const isTurn = step.type === 'call' || step.type === 'begin';
      let done: TraceStep | undefined = step;
      if (isTurn) {
        const held = cast[step.who] as NodeContender;
        const take = async (): Promise<void> => void (done = await this.take(held, step, names));
        await (this.isExcused(step) ? outage(context, take, [held.contender]) : take());
      }
      if (step.type !== 'pause') this.lostMs += now() - started;
      if (!done) return;
      this.followed.push(done);
      await clock.catchUp();
    }
    const subjects = cast.filter((_, who) => contenders[who]?.role === 'newcomer' || contenders[who]?.waits);
    await (verdict === 'wedged' ? this.keepTrying(context, subjects, clock) : sleep(LINGER_MS));
  }

  /** A search goes on past a throw only if the thrower has stood still for too long, which is our doing. */
  private isExcused(step: Turn): boolean {
    const { verdict, steps } = this.trace;
    return step.outcome === 'error' && !(verdict === 'error' && step === steps.at(-1));
  }

  private async take(contender: HeldContender, wanted: Turn, names: OwnerNames): Promise<TraceStep | undefined> {
    const [stop] = contender.stops;
    const shown =
      stop?.at === 'call' && hasRanks(this.trace) && !this.trace.tracer
        ? names.show(wanted.who, stop.call.label, stop.call)
        : undefined;
    const followed = await (hasRanks(this.trace)
      ? followExactly(contender, wanted, this.trace.tracer !== undefined)
      : followLoosely(contender, wanted));
    if ('step' in followed) return shown && followed.step.type === 'call' ? { ...followed.step, shown } : followed.step;
    this.divergence = `the trace has ${this.trace.contenders[wanted.who]?.name} ${followed.difference}`;
    return undefined;
  }

  /** They try every watch interval until the wedge deadline, and then twice more. */
  private async keepTrying(
    { setting, recorder }: TrialContext,
    subjects: HeldContender[],
    clock: ReplayClock,
  ): Promise<void> {
    const { watchMs, wedgeAfterMs } = setting.timing;
    const eventsBefore = recorder.events.length;
    const allRefused = async (): Promise<boolean> => {
      for (const subject of subjects) {
        let outcome: Outcome | undefined;
        // By steps and not by time, since one sleep may outlast any deadline.
        for (let left = MAX_STEPS_PER_TRY; !outcome && left > 0; left--) {
          outcome = outcomeOf((await subject.step(0, RUN)).claims);
          await clock.catchUp();
        }
        if (outcome !== 'refused') return false;
      }
      return true;
    };
    // A lock may be counting its tries, so they are thinned out only where a simulated wait would have too many.
    const leastMs = clock.isSimulated ? wedgeAfterMs / this.mostTries : 0;
    let lastTryMs = leastMs;
    const gapOf = ({ stops: [stop] }: HeldContender): number => {
      const sleepMs = stop?.at === 'sleeping' ? stop.forMs : undefined;
      if (sleepMs === undefined) return Math.max(watchMs, leastMs);
      // A waiter keeps its own pace. One that spins gets all the real time: only time in which it ran can count against it.
      return sleepMs === 0 ? 0 : leastMs - lastTryMs;
    };
    for (const deadline = clock.read() + wedgeAfterMs; clock.read() < deadline; ) {
      const gapMs = Math.min(...subjects.map(gapOf));
      if (gapMs > 0) await clock.wait(Math.max(1, Math.min(gapMs, deadline - clock.read() + 1)));
      const before = clock.read();
      if (!(await allRefused())) return;
      lastTryMs = clock.read() - before;
    }
    recorder.record({ type: 'deadline' });
    const lastChange = recorder.events.findLast(({ type }) => type === 'fault' || type === 'released');
    const hasLooked = recorder.events.slice(eventsBefore).some((event) => event.type === 'call' && !event.probes);
    const stranded = lastChange?.type === 'released' && !hasLooked && this.trace.contenders.some(({ waits }) => waits);
    if ((await allRefused()) && (await allRefused()))
      recorder.record({ type: 'gave-up', stranded: stranded || undefined });
  }
}
