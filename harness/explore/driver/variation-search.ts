// The search of one lock under one set of variations: its model, and what has been covered with it.
import { AGES_MS, OLDEST_MS } from '../model/ages.ts';
import { covers } from '../model/bounds.ts';
import { Model } from '../model/model.ts';
import { Rules, type SearchTerms } from '../model/rules.ts';
import { type Coverage, guideOf, type Search, searchAll, searchAtRandom } from '../model/search.ts';
import type { Share } from '../model/share.ts';
import {
  type Bounds,
  DEAD_HOLDER,
  EMPTY,
  type Flaw,
  type Move,
  type State,
  type Step,
  stepOf,
  trailOf,
} from '../model/state.ts';
import type { Variation } from '../variations.ts';
import { type Executor, SearchOver } from './executor.ts';
import type { Candidate } from './findings.ts';
import { Scheduler } from './scheduler.ts';
import { WaitFollower } from './wait-follower.ts';

/** A rung is begun again when the lock contradicts itself, but not for ever. */
const MAX_RESTARTS = 8;
const MAX_FREE_REFUSALS = 8;
/** A program's loop that has an end looks like one that waits, and each time round like a refusal. */
const MAX_FREE_ROUNDS = 500;

export const STARTS = ['free', 'dead-holder'] as const;
export type Start = (typeof STARTS)[number];

/** What the searches of one lock have in common. */
export interface SearchEnvironment {
  executor: Executor;
  terms: Omit<SearchTerms, 'freeRefusals'>;
  starts: readonly Start[];
  plain: boolean;
  /** Of a plain enumeration. */
  share?: Share;
  /** Until it is seen to act on a time, pauses are taken to change nothing. */
  mayIgnoreTime?: boolean;
  /** Readies workers, and says how many schedules may run at once. */
  prepare(procs: number): Promise<number>;
  isOver(): boolean;
  wants(flaw: Flaw, variations: readonly Variation[]): boolean;
  offer(candidate: Candidate): void;
}

interface Known {
  model: Model;
  terms: SearchTerms;
  /** A holder died a pause ago. Undefined if it threw on its way to the lock. */
  stale?: State;
}

function isGoingRound({ next }: Step): boolean {
  return next.at === 'sleeping' && next.forMs === 0;
}

function withAge(terms: SearchEnvironment['terms']): SearchEnvironment['terms'] {
  return { ...terms, pauseMs: OLDEST_MS, aged: { shorterPausesMs: AGES_MS.filter((ms) => ms > terms.pauseMs) } };
}

export class VariationSearch {
  readonly variations: readonly Variation[];
  readonly scheduler: Scheduler;
  readonly waits: WaitFollower;
  readonly exhausted: Bounds[] = [];
  states = 0;
  cutShort = false;
  auditOpen = false;
  blindOverlap = false;
  /** There were more states than can be kept. */
  overflowed = false;
  known: Known | undefined;

  private readonly environment: SearchEnvironment;
  private readonly isAged: boolean;
  private restarts = 0;

  constructor(environment: SearchEnvironment, variations: readonly Variation[] = []) {
    this.environment = environment;
    this.variations = variations;
    this.isAged = variations.includes('aged');
    this.scheduler = new Scheduler(environment.executor, { variations });
    this.waits = new WaitFollower(environment.executor.sightings, (search) => this.cover(search));
    this.scheduler.traits.ignoresTime = environment.mayIgnoreTime && variations.length === 0;
  }

  /** Only random walks are left to it. */
  get isLost(): boolean {
    return this.overflowed || this.restarts > MAX_RESTARTS;
  }

  /** False once the lock has turned out to act on the time, until that has been searched. */
  private get isCurrent(): boolean {
    return this.known?.model.traits.ignoresTime === this.scheduler.traits.ignoresTime;
  }

  hasCovered(bounds: Bounds): boolean {
    return this.isCurrent && this.exhausted.some((done) => covers(done, bounds));
  }

  /** Tries once to cover `bounds`. `isOver` may end that sooner. */
  async searchRung(bounds: Bounds, isOver: () => boolean): Promise<void> {
    const search = { ...(await this.prepare(bounds)), isOver };
    const { rules } = search;
    const { model, pausesMatter } = rules;
    const surprises = model.surprises.length;
    // The first finding is the one reported, and one from the free lock is shorter.
    if (bounds.procs === 1 && search.starts.length > 1) await searchAll({ ...search, starts: [EMPTY] });
    // No other runner need have seen that a variation or more wake-ups matter, so such a search is not shared.
    const isUsual = this.variations.length === 0 && this.waits.wakes === undefined;
    const coverage = await this.cover({ ...search, share: isUsual ? this.environment.share : undefined });
    const hasEnoughWakes = coverage.complete && (await this.waits.follow(coverage.loneWaits, search));
    // A model that was made for other traits is wrong, and says nothing of the lock.
    if (!this.scheduler.fits(model)) return;
    if (model.surprises.length > surprises) this.restarts++;
    else if (rules.pausesMatter === pausesMatter) {
      // A lock that never read a clock would have done the same after any pause. The aged search leaves schedules out.
      const isTimeless = !pausesMatter && !this.isAged;
      if (hasEnoughWakes) this.exhausted.push(isTimeless ? { ...bounds, pauses: Number.POSITIVE_INFINITY } : bounds);
      else if (!coverage.complete) this.overflowed ||= !isOver();
    }
  }

  /** Looks for a flaw beyond the wake-ups that `bounds` allow. False if the search was over before it had looked everywhere. */
  async waitLong(bounds: Bounds): Promise<boolean> {
    for (;;) {
      const search = await this.prepare(bounds);
      const isCovered = await this.waits.besideHolder(search);
      if (this.scheduler.fits(search.rules.model)) return isCovered;
    }
  }

  async wander(bounds: Bounds, random: () => number, isOver: () => boolean): Promise<void> {
    while (!isOver()) this.states += await searchAtRandom({ ...(await this.prepare(bounds)), isOver }, random);
  }

  async prepare(bounds: Bounds): Promise<Search> {
    const { environment, scheduler, variations } = this;
    const { sightings } = environment.executor;
    const lanes = await environment.prepare(bounds.procs);
    if (!this.isCurrent) this.exhausted.length = 0;
    while (!this.known || !scheduler.fits(this.known.model)) this.known = await this.takeFreeLock();
    const { model, terms, stale } = this.known;
    const rules = new Rules({ ...terms, wakes: this.waits.wakes }, bounds, model);
    const { procs, attempts } = scheduler.size;
    scheduler.size = { procs: Math.max(procs, bounds.procs), attempts: Math.max(attempts, rules.attempts) };
    // A death that is out of sight could outlast its schedule, and a wedge then be blamed on another.
    const fromStale = stale && !sightings.isBlind && environment.starts.includes('dead-holder');
    if (fromStale) await scheduler.prepareStart(model, stale, guideOf({ rules, wantsWedges: () => true }));
    // With no pause in them, those from a free lock are the usual search's schedules.
    const fromFree = (environment.starts.includes('free') || !fromStale) && (!this.isAged || bounds.pauses > 0);
    return {
      rules,
      teacher: scheduler,
      starts: [...(fromFree ? [EMPTY] : []), ...(fromStale ? [stale] : [])],
      lanes,
      isOver: environment.isOver,
      wantsWedges: () => environment.wants('wedged', variations) && !sightings.mayWakeUnseen,
      onCandidate: (flaw, state, rules) => {
        if (flaw === 'error' && rules.excuseFor(state)) return;
        if (scheduler.fits(rules.model)) environment.offer({ flaw, state, rules, teacher: scheduler, variations });
      },
    };
  }

  /** Visits the states of `search`, and notes what they leave open. */
  private async cover(search: Search): Promise<Coverage> {
    const coverage = await searchAll(search);
    this.states += coverage.states;
    this.cutShort ||= coverage.cutShort;
    this.auditOpen ||= coverage.auditOpen;
    this.blindOverlap ||= coverage.blindOverlap;
    const { sightings } = this.environment.executor;
    for (const kind of coverage.excuses) sightings.add({ kind });
    if (coverage.overslept && sightings.has('time limit')) sightings.add({ kind: 'oversleep' });
    if (coverage.recoversLate) {
      sightings.add({ kind: 'slow recovery' });
      this.scheduler.traits.ignoresTime &&= false;
    }
    return coverage;
  }

  /** Has one process take the lock on its own. Killed there, it is the dead holder. */
  private async takeFreeLock(): Promise<Known> {
    const { executor, plain } = this.environment;
    const terms = this.isAged ? withAge(this.environment.terms) : this.environment.terms;
    this.scheduler.traits.quiet ??= executor.quiet;
    const model = new Model(this.scheduler.traits, terms, plain);
    const step = { type: 'step', who: DEAD_HOLDER } as const;
    const next = (state: State): Move[] => {
      const last = stepOf(state, DEAD_HOLDER);
      const goesOn =
        !last.holds &&
        last.outcome !== 'error' &&
        last.outcome !== 'finished' &&
        last.refusals < (isGoingRound(last) || last.next.at === 'call' ? MAX_FREE_ROUNDS : MAX_FREE_REFUSALS) &&
        !last.isCutShort;
      return goesOn ? [step] : [];
    };
    const held = await this.scheduler.run(model, EMPTY, step, { next });
    const end = stepOf(held, DEAD_HOLDER);
    const { holds, outcome, refusals } = end;
    if (outcome === 'error') return { model, terms: { ...terms, freeRefusals: 0 } };
    if (outcome === 'finished') return { model, terms: { ...terms, freeRefusals: refusals } };
    if (!holds && (end.isCutShort || refusals >= MAX_FREE_ROUNDS))
      throw new SearchOver(
        'unsupported',
        'a process on its own took more steps on its way to the free lock than a search allows',
      );
    if (!holds) throw new SearchOver('error', 'a process on its own could not get the free lock');
    const madeCalls = trailOf(held).some((state) => stepOf(state, DEAD_HOLDER).calls > 0);
    if (held.effects.every(({ effect }) => effect?.writesLives) && !executor.sightings.isBlind) {
      executor.sightings.add({ kind: madeCalls || executor.sightings.has('writes outside') ? 'no mark' : 'no calls' });
    }
    const dead = model.advance(held, { type: 'kill', who: DEAD_HOLDER }) as State;
    const stale = model.advance(dead, { type: 'pause', ms: terms.pauseMs }) as State;
    return { model, terms: { ...terms, freeRefusals: refusals }, stale: { ...stale, crashes: 0, pauses: 0 } };
  }
}
