// The search of one lock on one site: widens the bounds rung by rung, under each variation that matters to the lock.
import pMap from 'p-map';
import { now } from '../support/clock.ts';
import { seededRandom } from '../support/random.ts';
import { conclude, type SearchEnd } from './conclusion.ts';
import { SearchOver } from './driver/executor.ts';
import { type Finding, Findings } from './driver/findings.ts';
import { NodeExecutor } from './driver/node-executor.ts';
import type { SearchSite } from './driver/search-site.ts';
import { type SearchEnvironment, VariationSearch } from './driver/variation-search.ts';
import { MAX_CALLS } from './model/audit.ts';
import { ladderTo, PLAINEST } from './model/bounds.ts';
import type { Model } from './model/model.ts';
import type { Bounds, State } from './model/state.ts';
import type { SearchPlan } from './search-plan.ts';
import { TRACED_VARIATIONS, VARIATION_NAMES, VARIATIONS, type Variation } from './variations.ts';

const WALKS_AFTER = 0.6;

export class Exploration {
  readonly findings: Findings;

  private readonly site: SearchSite;
  private readonly plan: SearchPlan;
  private readonly executor: NodeExecutor;
  private readonly startedAt = now();
  private readonly usual: VariationSearch;
  /** The usual one, and those that were seen to matter. */
  private readonly active: VariationSearch[];
  /** For each of the others, the schedules that went the same under it. */
  private readonly idle = new Map<VariationSearch, WeakSet<State>>();
  /** The schedules that went the same with days between their steps. */
  private readonly aged = new WeakSet<State>();
  /** Those that were searched to the end, under every variation that matters. */
  private readonly rungs: Bounds[] = [];

  constructor(site: SearchSite, plan: SearchPlan, onFinding: (finding: Finding) => void) {
    const { lock, timing } = site.setting;
    const { expires, blocking } = lock.info;
    this.site = site;
    this.plan = plan;
    this.executor = new NodeExecutor(site);
    this.findings = new Findings(site, this.executor.sightings, onFinding);
    const environment: SearchEnvironment = {
      executor: this.executor,
      terms: {
        ...timing,
        expires,
        blocking,
        pauseMs: plan.pauseMs,
        agesInPauses: plan.agesInPauses,
        agesInAudits: plan.agesInAudits,
        hosts: this.executor.hosts,
        hasInvariant: lock.exec?.invariant !== undefined,
        // A command gets no id, and its pid only as it starts.
        areAlike: lock.exec !== undefined && this.executor.hosts === 1 && plan.strategy !== 'plain',
        mayBeDone: lock.exec?.isOneShot ? (lock.exec.hasNoHold ? 'always' : 'after a hold') : undefined,
        maxCalls: lock.isTraced ? MAX_CALLS.program : MAX_CALLS.module,
      },
      starts: plan.starts,
      plain: plan.strategy === 'plain',
      mayIgnoreTime: lock.isTraced && !expires && plan.strategy === 'systematic',
      prepare: (procs) => this.executor.prepare(procs),
      isOver: () => this.isOver(),
      wants: (flaw, variation) => this.findings.wants(flaw, variation),
      offer: (candidate) => this.findings.offer(candidate),
    };
    this.usual = new VariationSearch(environment);
    this.active = [this.usual];
    const names = lock.isTraced ? TRACED_VARIATIONS : VARIATION_NAMES;
    for (const name of names.filter((one) => one !== 'aged' || plan.agesInPauses)) {
      this.idle.set(new VariationSearch(environment, name), new WeakSet());
    }
  }

  get elapsedMs(): number {
    return now() - this.startedAt;
  }

  get schedules(): number {
    return [...this.active, ...this.idle.keys()].reduce((sum, { scheduler }) => sum + scheduler.schedules, 0);
  }

  get states(): number {
    return this.active.reduce((sum, { states }) => sum + states, 0);
  }

  async run(): Promise<SearchEnd> {
    let finished = false;
    let stop: SearchOver | undefined;
    try {
      finished = await this.search().finally(() => this.findings.settle(this.spentShare > 1));
      if (this.findings.failure) throw this.findings.failure.error;
    } catch (error) {
      if (!(error instanceof SearchOver)) throw error;
      stop = error;
    }
    const { plan, findings, active: searches, executor, site, rungs } = this;
    const { expires } = site.setting.lock.info;
    return conclude({ plan, findings, searches, sightings: executor.sightings, expires, rungs, finished, stop });
  }

  /** Waiting for workers to start is not searching, and in an emulated guest it could use up the budget. */
  private get spentShare(): number {
    const { budgetMs, maxSchedules, endsAt } = this.plan;
    if (endsAt !== undefined && now() > endsAt) return Number.POSITIVE_INFINITY;
    return Math.max(
      (this.elapsedMs - this.executor.startUpMs) / budgetMs,
      maxSchedules ? this.schedules / maxSchedules : 0,
    );
  }

  private isOver(): boolean {
    const { hasFoundAll, failure } = this.findings;
    return this.site.signal.aborted || failure !== undefined || hasFoundAll || this.spentShare > 1;
  }

  /** True if every rung was covered, and every variation looked into. */
  private async search(): Promise<boolean> {
    const { bounds: target, strategy, seed } = this.plan;
    const { sightings } = this.executor;
    const { lock } = this.site.setting;
    let hasWaited = !lock.info.blocking || !this.plan.starts.includes('free');
    await this.usual.prepare(PLAINEST);
    for (const bounds of strategy === 'random'
      ? []
      : strategy === 'plain'
        ? [target]
        : ladderTo(target, lock.isTraced)) {
      if (sightings.isBlind || !(await this.cover(bounds))) break;
      if (!hasWaited && bounds.procs > 1) await this.usual.waitLong({ ...target, procs: 2 });
      hasWaited ||= bounds.procs > 1;
      if (bounds === target || !this.isOver()) this.rungs.push(bounds);
      if (bounds === target) return true;
    }
    if (sightings.isBlind) await this.cover(PLAINEST);
    else await this.usual.wander(target, seededRandom(seed), () => this.isOver() || sightings.isBlind);
    return false;
  }

  private async cover(bounds: Bounds): Promise<boolean> {
    const wasBlind = this.executor.sightings.isBlind;
    const isOver = (): boolean => this.isOver() || this.executor.sightings.isBlind !== wasBlind;
    // The list grows as variations are found to matter.
    for (const search of this.active) {
      const samples = search === this.usual && !wasBlind;
      while (!search.hasCovered(bounds)) {
        if (isOver() || search.isLost) return false;
        await this.searchRung(search, bounds, isOver);
        if (samples && search.hasCovered(bounds)) await this.sampleTime();
      }
      if (samples) await this.sampleVariations();
    }
    return !isOver();
  }

  private async searchRung(search: VariationSearch, bounds: Bounds, isOver: () => boolean): Promise<void> {
    const { bounds: target, strategy, seed, walksAfter = WALKS_AFTER } = this.plan;
    let walks: Promise<void> | undefined;
    let searching = true;
    const checkTime = (): boolean => {
      if (!walks && strategy !== 'plain' && this.spentShare > walksAfter && !this.executor.sightings.isBlind) {
        walks = search.wander(target, seededRandom(seed + search.states), () => !searching || isOver());
        walks.catch(() => {});
      }
      return isOver();
    };
    await search.searchRung(bounds, checkTime).finally(() => {
      searching = false;
      return walks;
    });
  }

  /** Repeats the usual search's samples with days between their steps. If one goes otherwise, time is searched too. */
  private async sampleTime(): Promise<void> {
    const { scheduler } = this.usual;
    if (!this.executor.sightings.has('unused time') || !scheduler.traits.ignoresTime) return;
    if (await this.anyDiffers(this.aged, (model, state) => scheduler.repeatsWhenAged(model, state))) {
      scheduler.traits.ignoresTime = false;
    }
  }

  /** Repeats the usual search's samples under each variation. If one goes otherwise, that variation is searched too. */
  private async sampleVariations(): Promise<void> {
    for (const [search, repeated] of this.idle) {
      const { scheduler, variation } = search;
      if (!this.executor.sightings.has(VARIATIONS[variation as Variation].trigger)) continue;
      scheduler.size = this.usual.scheduler.size;
      // No sample could show that a longer pause matters nowhere.
      if (
        variation === 'aged' ||
        (await this.anyDiffers(repeated, (model, state) => scheduler.repeats(model, state)))
      ) {
        this.idle.delete(search);
        this.active.push(search);
      }
    }
  }

  /** Tries each sample that is not yet among the `repeated`, until one goes otherwise or the search is over. */
  private async anyDiffers(
    repeated: WeakSet<State>,
    repeats: (model: Model, state: State) => Promise<boolean>,
  ): Promise<boolean> {
    const { scheduler, known } = this.usual;
    if (!known) return false;
    let differs = false;
    const repeat = async (state: State): Promise<void> => {
      if (differs || repeated.has(state) || this.isOver()) return;
      repeated.add(state);
      if (!(await repeats(known.model, state))) differs = true;
    };
    await pMap([...scheduler.samplesOf(known.model)], repeat, {
      concurrency: await this.executor.prepare(scheduler.size.procs),
      stopOnError: false,
    }).catch((error: AggregateError) => Promise.reject(error.errors[0]));
    return differs;
  }
}
