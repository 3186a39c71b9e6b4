// The search of one lock on one site: widens the bounds rung by rung, and says exactly what was shown.
import { now } from '../support/clock.ts';
import { seededRandom } from '../support/random.ts';
import { covers, describeBounds, ladderTo } from './bounds.ts';
import { type Finding, Findings } from './findings.ts';
import { Model, stepOf } from './model.ts';
import { isCutShort, Rules, type Terms } from './rules.ts';
import { type Lab, Runner, SearchOver } from './runner.ts';
import { type Quest, searchAll, searchAtRandom } from './search.ts';
import { type Bounds, DEAD_HOLDER, EMPTY, type State, trailOf } from './state.ts';

export const STRATEGIES = ['systematic', 'random', 'plain'] as const;
export type Strategy = (typeof STRATEGIES)[number];

/** A rung is begun again when the lock contradicts itself, but not for ever. */
const MAX_SURPRISES = 8;
/** After this share of the budget, random walks within the widest bounds run beside the systematic search. */
const RANDOM_AFTER = 0.6;
const MAX_LANES = 8;
const MAX_FREE_REFUSALS = 8;

export interface SearchPlan {
  bounds: Bounds;
  strategy: Strategy;
  budgetMs: number;
  pauseMs: number;
  seed: number;
}

export interface SearchEnd {
  /** `stopped`: it had found both two leaders and a wedge. */
  end: 'exhausted' | 'budget' | 'stopped' | 'unsupported' | 'error';
  detail: string;
}

export class Exploration {
  readonly runner: Runner;
  readonly findings: Findings;
  states = 0;

  private readonly plan: SearchPlan;
  private readonly terms: Terms;
  private readonly startedAt = now();
  private readonly exhausted: Bounds[] = [];
  private known: { model: Model; starts: State[] } | undefined;
  private startUpMs = 0;
  private surprises = 0;
  private cutShort = false;
  /** Taking the lock changed nothing that can be seen, so whatever keeps others out is elsewhere. */
  private leavesNoMark = false;

  constructor(lab: Lab, plan: SearchPlan, onFinding: (finding: Finding) => void) {
    const { lock, timing, site } = lab.setting;
    const { expires, blocking } = lock.info;
    this.plan = plan;
    this.terms = { ...timing, expires, blocking, pauseMs: plan.pauseMs, hosts: site.hosts.length, freeRefusals: 0 };
    this.runner = new Runner(lab);
    this.findings = new Findings(this.runner, onFinding);
  }

  get elapsedMs(): number {
    return now() - this.startedAt;
  }

  async run(): Promise<SearchEnd> {
    try {
      try {
        await (this.plan.strategy === 'random' ? this.wander() : this.climb());
      } finally {
        await this.findings.settle();
      }
      if (this.findings.failure) throw this.findings.failure.error;
      return this.conclude();
    } catch (error) {
      if (error instanceof SearchOver) return { end: error.verdict, detail: error.message };
      throw error;
    }
  }

  /** Waiting for workers to start is not searching, and in an emulated guest it could use up the budget. */
  private get spentShare(): number {
    return (this.elapsedMs - this.startUpMs) / this.plan.budgetMs;
  }

  private get hasFoundAll(): boolean {
    return this.findings.confirmed.has('multi-leader') && this.findings.confirmed.has('wedged');
  }

  private isOver(): boolean {
    const isStopped = this.runner.lab.signal.aborted || this.findings.failure !== undefined;
    return isStopped || this.hasFoundAll || this.spentShare > 1;
  }

  private async wander(): Promise<void> {
    const random = seededRandom(this.plan.seed);
    while (!this.isOver()) this.states += await searchAtRandom(await this.prepare(this.plan.bounds), random);
  }

  private async climb(): Promise<void> {
    const { bounds: target, strategy } = this.plan;
    for (const bounds of strategy === 'plain' ? [target] : ladderTo(target)) {
      while (!this.exhausted.some((done) => covers(done, bounds))) {
        if (this.isOver() || this.surprises > MAX_SURPRISES) return this.wander();
        await this.searchRung(bounds);
      }
    }
  }

  private async searchRung(bounds: Bounds): Promise<void> {
    const quest = await this.prepare(bounds);
    const { rules } = quest;
    const { model, pausesMatter } = rules;
    const { surprises } = model;
    let walks: Promise<number> | undefined;
    let searching = true;
    const isOver = (): boolean => {
      if (!walks && !model.plain && this.spentShare > RANDOM_AFTER) {
        const widest = { ...quest, rules: new Rules(this.terms, this.plan.bounds, model) };
        walks = searchAtRandom(
          { ...widest, isOver: () => !searching || this.isOver() },
          seededRandom(this.plan.seed + this.states),
        );
        walks.catch(() => {});
      }
      return this.isOver();
    };
    // The first finding is the one reported, and one from the free lock is shorter.
    if (bounds.procs === 1) await searchAll({ ...quest, starts: [EMPTY] });
    const coverage = await searchAll({ ...quest, isOver }).finally(async () => {
      searching = false;
      await walks;
    });
    this.states += coverage.states;
    this.cutShort ||= coverage.cutShort;
    if (model.surprises > surprises) this.surprises++;
    else if (this.runner.fits(model) && rules.pausesMatter === pausesMatter) {
      // A lock that never read a clock would have done the same after any pause.
      if (coverage.complete)
        this.exhausted.push(pausesMatter ? bounds : { ...bounds, pauses: this.plan.bounds.pauses });
      // Too many states to keep.
      else await this.wander();
    }
  }

  private async prepare(bounds: Bounds): Promise<Quest> {
    const { runner, findings } = this;
    const { setting, rig } = runner.lab;
    const { cores, workers } = setting.site.pace;
    // Lanes are not worth their workers on another kernel, where those are slow to start.
    const isLocal = setting.site.hosts.every(({ clock }) => clock.shared);
    const before = now();
    const lanes = Math.max(1, Math.min(isLocal ? cores + 1 : 1, MAX_LANES, Math.floor(workers / (bounds.procs + 2))));
    await rig.pool.prepare(setting.lock, Math.min(workers, lanes * (bounds.procs + 1)));
    this.startUpMs += now() - before;
    while (!this.known || !runner.fits(this.known.model)) this.known = await this.findStarts();
    return {
      rules: new Rules(this.terms, bounds, this.known.model),
      runner,
      starts: this.known.starts,
      lanes,
      isOver: () => this.isOver(),
      wantsWedges: () => findings.wants('wedged'),
      onCandidate: (verdict, state, rules) => runner.fits(rules.model) && findings.offer(verdict, state, rules),
    };
  }

  /** The free lock, and that of a holder who died a pause ago. */
  private async findStarts(): Promise<{ model: Model; starts: State[] }> {
    const model = new Model(this.runner.traits, this.terms.expires, this.plan.strategy === 'plain');
    const dead = await this.runner.makeDeadHolder(model, (state) => {
      const step = stepOf(state, DEAD_HOLDER);
      return !step.holds && step.outcome !== 'error' && step.refusals < MAX_FREE_REFUSALS && !isCutShort(step);
    });
    const { holds, outcome, refusals } = stepOf(dead, DEAD_HOLDER);
    if (outcome === 'error') return { model, starts: [EMPTY] };
    if (trailOf(dead).every((state) => stepOf(state, DEAD_HOLDER).next.kind === 'begin')) {
      throw new SearchOver('unsupported', 'the lock made no call that can be seen; wrap its calls in context.step()');
    }
    if (!holds) throw new SearchOver('error', 'a process on its own could not get the free lock');
    this.terms.freeRefusals = refusals;
    this.leavesNoMark = dead.effects.length === 0;
    const stale = model.advance(dead, { type: 'pause', ms: this.plan.pauseMs }) as State;
    return { model, starts: [EMPTY, { ...stale, crashes: 0, pauses: 0 }] };
  }

  private conclude(): SearchEnd {
    const { bounds, strategy } = this.plan;
    if (this.hasFoundAll) return { end: 'stopped', detail: 'the search stopped at two leaders and a wedge' };
    if (this.leavesNoMark && !this.findings.confirmed.has('multi-leader')) {
      return { end: 'unsupported', detail: 'taking the lock changed nothing in context.dir; keep its files in there' };
    }
    const { doubt } = this.findings;
    if (doubt) return { end: 'budget', detail: doubt };
    if (this.surprises > MAX_SURPRISES) {
      return {
        end: 'budget',
        detail: 'the lock does different things in the same schedule, so no search can be complete',
      };
    }
    if (this.cutShort)
      return { end: 'budget', detail: 'the lock retries without end, so some schedules were cut short' };
    if (this.exhausted.some((done) => covers(done, bounds))) {
      return { end: 'exhausted', detail: `every schedule of ${describeBounds(bounds)} was covered` };
    }
    const widest = this.exhausted.filter((one) => !this.exhausted.some((other) => other !== one && covers(other, one)));
    const shown = widest.length > 0 ? `; covered in full: ${widest.map(describeBounds).join('; ')}` : '';
    const how = strategy === 'random' ? 'random walks within' : 'the search of';
    return { end: 'budget', detail: `the budget ended ${how} ${describeBounds(bounds)}${shown}` };
  }
}
