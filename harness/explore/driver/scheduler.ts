// Runs schedules on held contenders, to teach a model the steps that it does not know, or to check those that it does.
import { effectsOf } from '../../calls/effects.ts';
import type { StepResult } from '../../calls/held-contender.ts';
import { keepQuiet } from '../../calls/quiet.ts';
import { SharedTurns } from '../../support/shared-turns.ts';
import { beginAudit } from '../model/audit.ts';
import { agrees, type Model, type Traits } from '../model/model.ts';
import type { Guide, Teacher } from '../model/search.ts';
import { isBeyondCounting } from '../model/standing.ts';
import { DEAD_HOLDER, isTurn, type Move, NEWCOMER, type State, stepOf, trailOf } from '../model/state.ts';
import type { ExecutionPlan, Executor } from './executor.ts';
import { KnownNames } from './known-names.ts';
import { Schedule, type StepListener } from './schedule.ts';
import { Snapshots } from './snapshots.ts';

/** What all the schedules of one scheduler have in common. */
type Conditions = Pick<ExecutionPlan, 'variations' | 'isEarly'>;

function movesOf(trail: readonly State[]): Move[] {
  return trail.map(({ move }) => move as Move);
}

function verifying(model: Model): StepListener {
  return ({ before, turn, seen, expected }) => {
    const after = expected ?? model.advance(before, turn);
    return after && agrees(stepOf(after, turn.who), seen) ? after : undefined;
  };
}

export class Scheduler implements Teacher {
  /** As seen so far. When they change, the model must be made anew. */
  readonly traits: Traits;
  /** The most contenders that a schedule may have besides the dead holder and the newcomers, and attempts by each. */
  size = { procs: 1, attempts: 1 };
  schedules = 0;

  private readonly executor: Executor;
  private readonly conditions: Conditions;
  private readonly snapshots: Snapshots;
  private readonly starts = new WeakMap<Model, Promise<void>>();
  private readonly samples = new WeakMap<Model, State[]>();
  private readonly names = new KnownNames();
  private readonly turns = new SharedTurns();
  private probesPids = false;

  constructor(executor: Executor, conditions: Conditions = {}) {
    this.executor = executor;
    this.conditions = conditions;
    this.snapshots = new Snapshots(executor);
    this.traits = { coarse: executor.hasCaches, fileTimes: false };
  }

  fits({ traits }: Model): boolean {
    const { coarse, fileTimes, quiet, ignoresTime } = this.traits;
    return (
      traits.ignoresTime === ignoresTime &&
      traits.coarse === coarse &&
      traits.fileTimes === fileTimes &&
      traits.quiet === quiet
    );
  }

  /** The ends of schedules that, between them, pass through every past that a contender has had. */
  samplesOf(model: Model): State[] {
    if (!this.samples.has(model)) this.samples.set(model, []);
    return this.samples.get(model) as State[];
  }

  run(model: Model, state: State, first: Move, guide?: Guide): Promise<State> {
    const runsOn = guide?.runsOn;
    return this.teach(model, state, first, async (schedule, moves) => {
      await schedule.make([...moves, first], runsOn);
      if (schedule.isOff || !guide) return;
      // The dead holder's kill and pause are not counted, which only `state` knows.
      schedule.state = { ...schedule.state, crashes: state.crashes, pauses: state.pauses };
      for (
        let more = guide.next(schedule.state);
        more.length > 0 && !schedule.isOff;
        more = guide.next(schedule.state)
      ) {
        await schedule.make(more, runsOn);
      }
    });
  }

  /** Call before any schedule starts from `state`, the one after the dead holder's death. `audit` leads through an audit. */
  async prepareStart(model: Model, state: State, audit: Guide): Promise<void> {
    if (!this.starts.has(model)) this.starts.set(model, this.tryCopy(model, state, audit));
    await this.starts.get(model);
  }

  /** Whether every step on the way to `state` goes here as it does in `model`, which another scheduler has taught. */
  async repeats(model: Model, state: State): Promise<boolean> {
    return !(await this.play(model, state, verifying(model), (schedule, moves) => schedule.make(moves))).isOff;
  }

  /** The same, with `ms` passing before every step. A lock that acts on the time then goes otherwise. */
  async repeatsWhenAged(model: Model, state: State, ms: number): Promise<boolean> {
    const script = async (schedule: Schedule, moves: Move[]): Promise<void> => {
      for (const move of moves) {
        schedule.skip(ms);
        await schedule.make([move]);
      }
    };
    return !(await this.play(model, state, verifying(model), script)).isOff;
  }

  /** A copy lies in another folder, and a lock may derive names or contents from its folder's, as by a hash. */
  private async tryCopy(model: Model, state: State, audit: Guide): Promise<void> {
    const onOriginal = await this.run(model, state, beginAudit(state, this.executor.hosts) as Move, audit);
    // A model that no longer fits is made anew, and tried in its turn.
    if (!this.fits(model) || !this.snapshots.of(model)) return;
    const verify = verifying(model);
    // The newcomer makes what the holder made, so a name that depends on the folder shows even where no result does.
    const compare: StepListener = (step) => {
      const after = verify(step);
      return after && this.snapshots.areNamedAlike(stepOf(after, step.turn.who).next, step.seen.next)
        ? after
        : undefined;
    };
    const onCopy = await this.play(model, onOriginal, compare, (schedule, moves) => schedule.make(moves));
    if (onCopy.isOff) this.executor.copiesMislead = true;
  }

  private async teach(
    model: Model,
    state: State,
    first: Move,
    script: (schedule: Schedule, moves: Move[]) => Promise<void>,
  ): Promise<State> {
    const { isFamiliar, isAlwaysOwned, keep } = this.names.openLog();
    let hasNewLife = false;
    const learn: StepListener = ({ before, turn, seen, owners, expected }) => {
      this.notice(seen);
      const known = expected && stepOf(expected, turn.who);
      if (known && agrees(known, seen)) {
        this.traits.coarse ||= !model.plain && this.names.wasMisled(known.next, seen.next);
        return expected;
      }
      if (expected) model.recall(expected);
      const { lifeCount, surprises } = model;
      const { length } = surprises;
      const after = model.learn(before, turn, seen, { owners, isFamiliar, isAlwaysOwned });
      hasNewLife ||= model.lifeCount > lifeCount;
      return surprises.length > length ? undefined : after;
    };
    const schedule = await this.play(model, state, learn, script, first);
    keep(this.snapshots.names);
    if (hasNewLife) this.samplesOf(model).push(schedule.state);
    // The time is the likeliest reason.
    if (model.surprises.length > 0) this.traits.ignoresTime &&= false;
    return schedule.state;
  }

  private notice({ next, claims, timed, token }: StepResult): void {
    const { sightings } = this.executor;
    this.traits.fileTimes ||= timed === 'files';
    if (timed) sightings.add({ kind: this.traits.ignoresTime ? 'unused time' : 'time' });
    if (next.at === 'sleeping' && claims.includes('refused')) sightings.add({ kind: 'waiting' });
    if (claims.includes('renewed') || claims.includes('heartbeat')) sightings.add({ kind: 'renewal' });
    if (claims.includes('lost')) sightings.add({ kind: 'loss' });
    if (isBeyondCounting(token)) sightings.add({ kind: 'large token' });
    if (next.at !== 'call') return;
    const { aliases = false, reveals } = effectsOf(next.call);
    this.traits.coarse ||= aliases || sightings.hasMisleadingPaths;
    this.traits.quiet &&= keepQuiet(this.traits.quiet, next.call);
    this.probesPids ||= next.call.op === 'probe';
    if (next.call.op === 'probe' && !sightings.has('program')) sightings.add({ kind: 'probe' });
    if (next.call.op === 'opaque') sightings.add({ kind: 'step' });
    if (next.call.op === 'mkdtemp') sightings.add({ kind: 'draw', what: 'mkdtemp' });
    if ((reveals && !sightings.has('program')) || next.call.op === 'probe') sightings.add({ kind: 'identity' });
  }

  /** `script` is given the moves that are still to be made to reach `state`. */
  private async play(
    model: Model,
    state: State,
    onStep: StepListener,
    script: (schedule: Schedule, moves: Move[]) => Promise<void>,
    first?: Move,
  ): Promise<Schedule> {
    const attempt = (): Promise<Schedule | undefined> => this.tryToPlay(model, state, onStep, script, first);
    // Only with no other schedule under way does a new dead holder get the oldest worker.
    const renew = async (): Promise<Schedule> => {
      const renewedMeanwhile = await attempt();
      if (!renewedMeanwhile) this.snapshots.forget(model);
      return renewedMeanwhile ?? ((await attempt()) as Schedule);
    };
    return (await this.turns.together(attempt)) ?? this.turns.alone(renew);
  }

  /** Undefined if it would start from a snapshot whose pids no longer mean what they did. */
  private async tryToPlay(
    model: Model,
    state: State,
    onStep: StepListener,
    script: (schedule: Schedule, moves: Move[]) => Promise<void>,
    first?: Move,
  ): Promise<Schedule | undefined> {
    // After a surprise, the model may know a step otherwise than a state from before it does.
    const trustsTrail = model.surprises.length === 0;
    if (!trustsTrail) model.recall(state);
    const trail = trailOf(state);
    const death = trail.findIndex(({ move }) => move.type === 'kill' && move.who === DEAD_HOLDER) + 1;
    const snapshot = death > 0 ? this.snapshots.of(model) : undefined;
    if (snapshot && this.probesPids && !this.snapshots.hasFreePids(snapshot)) return undefined;
    const opening = trail[0]?.move ?? first;
    const cast = [
      ...(!snapshot && isTurn(opening) && opening.who === DEAD_HOLDER ? [DEAD_HOLDER] : []),
      ...Array.from({ length: this.size.procs }, (_, who) => who),
      ...Array.from({ length: this.executor.hosts }, (_, host) => NEWCOMER + host),
    ];
    let schedule: Schedule | undefined;
    const { fileTimes, quiet } = model.traits;
    const plan = { ...this.conditions, cast, attempts: this.size.attempts, fileTimes, quiet };
    await this.executor.execute(plan, async (execution) => {
      if (snapshot && execution.comesAfter?.(snapshot.owner) === false) return;
      schedule = new Schedule(model, execution, onStep, trustsTrail ? trail : []);
      if (snapshot) schedule.startFrom(trail[death - 1] as State, snapshot);
      else if (death > 0) {
        await schedule.make(movesOf(trail.slice(0, death)));
        if (!schedule.isOff) await this.snapshots.take(model, schedule);
      }
      await script(schedule, movesOf(trail.slice(death)));
    });
    if (schedule) this.schedules++;
    return schedule;
  }
}
