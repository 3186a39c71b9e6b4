// What a lock can learn besides the order of calls is fixed for a whole search. Each variation fixes one thing otherwise.
import type { SightingKind } from '../calls/sightings.ts';

export interface VariationFacts {
  /** It can matter only to a lock that was seen to use this. */
  trigger: SightingKind;
  /** Ends "The schedule needs ...". */
  needs: string;
  /** It is one case of too many to search, so a lock to which it matters cannot be exhausted. */
  isSample?: boolean;
}

export const VARIATIONS = {
  'lowest-draws': { trigger: 'draw', needs: 'random draws in the lowest thousandth of their range', isSample: true },
  'highest-draws': { trigger: 'draw', needs: 'random draws in the highest thousandth of their range', isSample: true },
  'falling-ids': { trigger: 'identity', needs: 'ids that fall as pids rise' },
  'reversed-calls': { trigger: 'concurrency', needs: 'a later call to overtake one that is still under way' },
  'early-events': { trigger: 'busy watcher', needs: "a watcher's event to come before an asynchronous call returns" },
  aged: { trigger: 'time', needs: 'a long pause' },
  'first-use': { trigger: 'first use', needs: 'processes that have not used the lock before' },
} as const satisfies Record<string, VariationFacts>;

export type Variation = keyof typeof VARIATIONS;

export const VARIATION_NAMES = Object.keys(VARIATIONS) as [Variation, ...Variation[]];

/** The tracer has no hold on a program's draws or ids. */
export const TRACED_VARIATIONS: readonly Variation[] = ['reversed-calls', 'aged'];

export function factsOf(variation: Variation): VariationFacts {
  return VARIATIONS[variation];
}

export function hasSample(variations: readonly Variation[]): boolean {
  return variations.some((one) => factsOf(one).isSample);
}

/** `variations` and one more, in a fixed order. Undefined if they already fix that thing. */
export function joinVariation(variations: readonly Variation[], added: Variation): Variation[] | undefined {
  const clashes = (one: Variation): boolean =>
    one === added || (factsOf(one).trigger === 'draw' && factsOf(added).trigger === 'draw');
  return variations.some(clashes)
    ? undefined
    : VARIATION_NAMES.filter((one) => one === added || variations.includes(one));
}
