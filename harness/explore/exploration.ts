// The search of one lock on one site: widens the bounds rung by rung, under each variation that matters to the lock.
import type { LockUnderTest } from '../run/lock-under-test.ts';
import { now } from '../support/clock.ts';
import { seededRandom } from '../support/random.ts';
import { conclude, type SearchEnd } from './conclusion.ts';
import { SearchOver } from './driver/executor.ts';
import { type Finding, Findings } from './driver/findings.ts';
import { NodeExecutor } from './driver/node-executor.ts';
import type { SearchSite } from './driver/search-site.ts';
import { Searches } from './driver/searches.ts';
import type { SearchEnvironment, VariationSearch } from './driver/variation-search.ts';
import { MAX_CALLS } from './model/audit.ts';
import { ladderTo, PLAINEST } from './model/bounds.ts';
import type { Share } from './model/share.ts';
import type { Bounds } from './model/state.ts';
import type { SearchPlan } from './search-plan.ts';
import { TRACED_VARIATIONS, VARIATION_NAMES, type Variation } from './variations.ts';

const WALKS_AFTER = 0.6;

function listVariations({ isTraced }: LockUnderTest, { agesInPauses }: SearchPlan): Variation[] {
  return (isTraced ? TRACED_VARIATIONS : VARIATION_NAMES).filter((one) => one !== 'aged' || agesInPauses);
}

/** A search, as a job sees it. */
export interface Explorer {
  readonly findings: Pick<Findings, 'confirmed'>;
  readonly elapsedMs: number;
  readonly schedules: number;
  readonly states: number;
  run(): Promise<SearchEnd>;
}

export class Exploration implements Explorer {
  readonly findings: Findings;

  private readonly site: SearchSite;
  private readonly plan: SearchPlan;
  private readonly executor: NodeExecutor;
  private readonly startedAt = now();
  private readonly searches: Searches;
  /** Those that were searched to the end, under every variation that matters. */
  private readonly rungs: Bounds[] = [];

  /** With `share`, other runners enumerate the rest. */
  constructor(site: SearchSite, plan: SearchPlan, onFinding: (finding: Finding) => void, share?: Share) {
    const { lock, timing } = site.setting;
    const { expires, blocking, tokensRise } = lock.info;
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
        tokensRise,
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
      share,
      mayIgnoreTime: lock.isTraced && !expires && plan.strategy === 'systematic',
      prepare: (procs) => this.executor.prepare(procs),
      isOver: () => this.isOver(),
      wants: (flaw, variations) => this.findings.wants(flaw, variations),
      offer: (candidate) => this.findings.offer(candidate),
    };
    this.searches = new Searches(environment, listVariations(lock, plan));
  }

  get elapsedMs(): number {
    return now() - this.startedAt;
  }

  get schedules(): number {
    return this.searches.schedules;
  }

  get states(): number {
    return this.searches.active.reduce((sum, { states }) => sum + states, 0);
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
    const { plan, findings, executor, site, rungs } = this;
    const searches = this.searches.active;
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

  private get isStopped(): boolean {
    const { hasFoundAll, failure } = this.findings;
    return this.site.signal.aborted || failure !== undefined || hasFoundAll;
  }

  private isOver(): boolean {
    return this.isStopped || this.spentShare > 1;
  }

  /** True if every rung was covered, and every variation looked into. */
  private async search(): Promise<boolean> {
    const { bounds: target, strategy, seed } = this.plan;
    const { sightings } = this.executor;
    const { lock } = this.site.setting;
    let hasWaited = !lock.info.blocking || !this.plan.starts.includes('free');
    await this.searches.usual.prepare(PLAINEST);
    for (const bounds of strategy === 'random'
      ? []
      : strategy === 'plain'
        ? [target]
        : ladderTo(target, lock.isTraced)) {
      let isCovered = !sightings.isBlind && (await this.cover(bounds));
      // It is one schedule, so it is run even if that rung has used up the budget.
      if (!hasWaited && bounds.procs > 1 && !sightings.isBlind && !this.isStopped)
        isCovered = (await this.searches.usual.waitLong({ ...target, procs: 2 })) && isCovered;
      if (!isCovered) break;
      hasWaited ||= bounds.procs > 1;
      if (bounds === target || (bounds.procs > 1 && !this.isOver())) this.rungs.push(bounds);
      if (bounds === target) return true;
    }
    if (sightings.isBlind) await this.cover(PLAINEST);
    else await this.searches.usual.wander(target, seededRandom(seed), () => this.isOver() || sightings.isBlind);
    return false;
  }

  private async cover(bounds: Bounds): Promise<boolean> {
    const wasBlind = this.executor.sightings.isBlind;
    const isOver = (): boolean => this.isOver() || this.executor.sightings.isBlind !== wasBlind;
    for (const search of this.searches.active) {
      while (!search.hasCovered(bounds)) {
        if (isOver() || search.isLost) return false;
        await this.searchRung(search, bounds, isOver);
        if (!wasBlind && search.hasCovered(bounds)) await this.searches.sampleTime(search);
      }
      // A lone process is only a quick way to most wedges, and is not worth combining variations for.
      if (!wasBlind && (bounds.procs > 1 || search === this.searches.usual))
        await this.searches.sampleVariations(search);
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
}
