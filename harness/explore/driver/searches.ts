// The searches of one lock: the usual one, and one for each set of variations that has been seen to matter.
import pMap from 'p-map';
import { OLDEST_MS } from '../model/ages.ts';
import type { Model } from '../model/model.ts';
import type { State } from '../model/state.ts';
import { factsOf, joinVariation, type Variation } from '../variations.ts';
import { SearchOver } from './executor.ts';
import { Scheduler } from './scheduler.ts';
import { type SearchEnvironment, VariationSearch } from './variation-search.ts';

interface Varied {
  search: VariationSearch;
  /** The samples of other searches that were repeated under its variations. */
  repeated: WeakSet<State>;
}

export class Searches {
  readonly usual: VariationSearch;
  /** The usual one first. It grows as variations are found to matter. */
  readonly active: VariationSearch[];

  private readonly environment: SearchEnvironment;
  private readonly possible: readonly Variation[];
  /** By their variations, whether active or not. */
  private readonly varied = new Map<string, Varied>();
  /** The samples that were repeated with days between their steps. */
  private readonly aged = new WeakSet<State>();
  /** The samples that were repeated on an early clock, and for each search the scheduler that does so. */
  private readonly early = { repeated: new WeakSet<State>(), schedulers: new Map<VariationSearch, Scheduler>() };

  constructor(environment: SearchEnvironment, possible: readonly Variation[]) {
    this.environment = environment;
    this.possible = possible;
    this.usual = new VariationSearch(environment);
    this.active = [this.usual];
  }

  get schedules(): number {
    let sum = this.usual.scheduler.schedules;
    for (const { search } of this.varied.values()) sum += search.scheduler.schedules;
    for (const { schedules } of this.early.schedulers.values()) sum += schedules;
    return sum;
  }

  /** Repeats the samples of `base` with days between their steps. If one goes otherwise, it searches time too. */
  async sampleTime(base: VariationSearch): Promise<void> {
    const { scheduler } = base;
    if (!this.environment.executor.sightings.has('unused time') || !scheduler.traits.ignoresTime) return;
    const { agesInPauses, pauseMs } = this.environment.terms;
    // A pause whose length the user has chosen is tried too, since the verdict will name it.
    const repeats = async (model: Model, state: State): Promise<boolean> =>
      (await scheduler.repeatsWhenAged(model, state, OLDEST_MS)) &&
      (agesInPauses || scheduler.repeatsWhenAged(model, state, pauseMs));
    if (await this.anyDiffers(base, this.aged, repeats)) scheduler.traits.ignoresTime = false;
  }

  /** Repeats the samples of `base` under each further variation. If one goes otherwise, that set is searched too. */
  async sampleVariations(base: VariationSearch): Promise<void> {
    const { sightings } = this.environment.executor;
    const triggered = this.possible.filter((one) => sightings.has(factsOf(one).trigger));
    if (triggered.includes('first-use') && sightings.has('time') && !sightings.has('start'))
      await this.sampleStart(base);
    for (const added of triggered) {
      const variations = joinVariation(base.variations, added);
      if (!variations) continue;
      const { search, repeated } = this.variedBy(variations, base);
      if (this.active.includes(search)) continue;
      // No sample could show that a longer pause matters nowhere.
      const matters =
        added === 'aged' ||
        (await this.anyDiffers(base, repeated, (model, state) => search.scheduler.repeats(model, state)));
      if (matters) this.active.push(search);
    }
  }

  /** Repeats the samples of `base` on an early clock, in fresh processes: for any other, time would run backwards. */
  private async sampleStart(base: VariationSearch): Promise<void> {
    const withFirstUse = joinVariation(base.variations, 'first-use');
    const fresh = withFirstUse && this.variedBy(withFirstUse, base);
    // That search has samples of its own.
    if (fresh && this.active.includes(fresh.search)) return;
    const { executor } = this.environment;
    const { schedulers, repeated } = this.early;
    const early =
      schedulers.get(base) ?? new Scheduler(executor, { variations: withFirstUse ?? base.variations, isEarly: true });
    schedulers.set(base, early);
    early.size = base.scheduler.size;
    const repeats = async (model: Model, state: State): Promise<boolean> => {
      const isSame = await early.repeats(model, state).catch((error: unknown) => {
        // To hang at such a time is no fault.
        if (error instanceof SearchOver && error.verdict === 'error') return false;
        throw error;
      });
      // Fresh processes are costly, so the one schedule answers for both variations.
      if (isSame) fresh?.repeated.add(state);
      return isSame || (fresh !== undefined && !(await fresh.search.scheduler.repeats(model, state)));
    };
    if (await this.anyDiffers(base, repeated, repeats)) executor.sightings.add({ kind: 'start' });
  }

  /** Fit to repeat the schedules of `base`. */
  private variedBy(variations: readonly Variation[], base: VariationSearch): Varied {
    const key = variations.join();
    if (!this.varied.has(key)) {
      this.varied.set(key, { search: new VariationSearch(this.environment, variations), repeated: new WeakSet() });
    }
    const varied = this.varied.get(key) as Varied;
    if (!this.active.includes(varied.search)) varied.search.scheduler.size = base.scheduler.size;
    return varied;
  }

  /** Tries each sample that is not yet among the `repeated`, until one goes otherwise or the search is over. */
  private async anyDiffers(
    { scheduler, known }: VariationSearch,
    repeated: WeakSet<State>,
    repeats: (model: Model, state: State) => Promise<boolean>,
  ): Promise<boolean> {
    const samples = known ? scheduler.samplesOf(known.model).filter((state) => !repeated.has(state)) : [];
    if (!known || samples.length === 0) return false;
    let differs = false;
    const repeat = async (state: State): Promise<void> => {
      if (differs || this.environment.isOver()) return;
      repeated.add(state);
      if (!(await repeats(known.model, state))) differs = true;
    };
    await pMap(samples, repeat, {
      concurrency: await this.environment.prepare(scheduler.size.procs),
      stopOnError: false,
    }).catch((error: AggregateError) => Promise.reject(error.errors[0]));
    return differs;
  }
}
