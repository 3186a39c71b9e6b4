// The searches of one lock: the usual one, and one for each set of variations that has been seen to matter.
import pMap from 'p-map';
import type { Model } from '../model/model.ts';
import type { State } from '../model/state.ts';
import { factsOf, joinVariation, type Variation } from '../variations.ts';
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

  constructor(environment: SearchEnvironment, possible: readonly Variation[]) {
    this.environment = environment;
    this.possible = possible;
    this.usual = new VariationSearch(environment);
    this.active = [this.usual];
  }

  get schedules(): number {
    let sum = this.usual.scheduler.schedules;
    for (const { search } of this.varied.values()) sum += search.scheduler.schedules;
    return sum;
  }

  /** Repeats the samples of `base` with days between their steps. If one goes otherwise, it searches time too. */
  async sampleTime(base: VariationSearch): Promise<void> {
    const { scheduler } = base;
    if (!this.environment.executor.sightings.has('unused time') || !scheduler.traits.ignoresTime) return;
    if (await this.anyDiffers(base, this.aged, (model, state) => scheduler.repeatsWhenAged(model, state))) {
      scheduler.traits.ignoresTime = false;
    }
  }

  /** Repeats the samples of `base` under each further variation. If one goes otherwise, that set is searched too. */
  async sampleVariations(base: VariationSearch): Promise<void> {
    const { sightings } = this.environment.executor;
    for (const added of this.possible) {
      const { trigger, reveals } = factsOf(added);
      const variations = joinVariation(base.variations, added);
      if (!variations || !sightings.has(trigger) || (reveals && sightings.has(reveals))) continue;
      const { search, repeated } = this.variedBy(variations);
      if (this.active.includes(search)) continue;
      const { scheduler } = search;
      scheduler.size = base.scheduler.size;
      // No sample could show that a longer pause matters nowhere.
      const matters =
        added === 'aged' || (await this.anyDiffers(base, repeated, (model, state) => scheduler.repeats(model, state)));
      if (matters && reveals) sightings.add({ kind: reveals });
      else if (matters) this.active.push(search);
    }
  }

  private variedBy(variations: readonly Variation[]): Varied {
    const key = variations.join();
    if (!this.varied.has(key)) {
      this.varied.set(key, { search: new VariationSearch(this.environment, variations), repeated: new WeakSet() });
    }
    return this.varied.get(key) as Varied;
  }

  /** Tries each sample that is not yet among the `repeated`, until one goes otherwise or the search is over. */
  private async anyDiffers(
    { scheduler, known }: VariationSearch,
    repeated: WeakSet<State>,
    repeats: (model: Model, state: State) => Promise<boolean>,
  ): Promise<boolean> {
    if (!known) return false;
    let differs = false;
    const repeat = async (state: State): Promise<void> => {
      if (differs || repeated.has(state) || this.environment.isOver()) return;
      repeated.add(state);
      if (!(await repeats(known.model, state))) differs = true;
    };
    await pMap([...scheduler.samplesOf(known.model)], repeat, {
      concurrency: await this.environment.prepare(scheduler.size.procs),
      stopOnError: false,
    }).catch((error: AggregateError) => Promise.reject(error.errors[0]));
    return differs;
  }
}
