// What the scheduler needs of the world: a fresh folder, and contenders in it that can be held.
import type { HeldContender } from '../../calls/held-contender.ts';
import type { Sightings } from '../../calls/sightings.ts';
import type { Owner } from '../model/footprint.ts';
import type { Variation } from '../variations.ts';

/** One run of one schedule. `Copy` is a copy of what is in its folder. */
export interface Execution<Copy = unknown> {
  /** Of the contenders that have started. */
  readonly owners: readonly Owner[];
  /** Starts `who`, unless it has started. It then stands before its first acquire. */
  contender(who: number): Promise<HeldContender>;
  /** Whether all who may start here come after `owner` in the order of pids, as numbers and as text. */
  comesAfter?(owner: Owner): boolean;
  /** As `who` sees it. Undefined if a copy would not mean the same. */
  save(who: number): Promise<Copy | undefined>;
  /** Nobody else may be given an order before `who` has had its next. */
  restore(who: number, copy: Copy): Promise<void>;
  /** Has `who` fill the folder as the lock's --setup does, if it has one. */
  fill?(who: number): Promise<void>;
  /** Has `who` ask the lock's invariant, if it has one. True if that is broken. */
  inspect?(who: number): Promise<boolean>;
}

export interface ExecutionPlan {
  /** Everyone who may start. */
  cast: readonly number[];
  variations?: readonly Variation[];
  /** The clocks show a time before any process started. No real schedule is like that, so none is searched. */
  isEarly?: boolean;
  /** The most that any but the dead holder and the newcomers will be asked to make. */
  attempts?: number;
  /** File times must show when each file was written. */
  fileTimes: boolean;
  /** Looks that are to be no steps. */
  quiet?: readonly string[];
}

export interface Executor {
  readonly hosts: number;
  /** What one contender has done may be hidden from another by a cache. */
  readonly hasCaches: boolean;
  /** Of all its executions. */
  readonly sightings: Sightings;
  /** Set once a copy of the lock's files has been seen not to stand for the files themselves. */
  copiesMislead?: boolean;
  /** The looks that one run on its own has shown to need no step. */
  readonly quiet?: readonly string[];
  /** Those of the files and folders in a copy. */
  listNames?(copy: unknown): string[];
  /** Whether the pids of `owner`, who is dead, are still about as far from being given out again as at its death. */
  isJustFreed?(owner: Owner): boolean;
  /** Runs `script` under a virtual clock. Throws SearchOver if the lock does not let it finish. */
  execute(plan: ExecutionPlan, script: (execution: Execution) => Promise<void>): Promise<void>;
}

export const LOST_CONTACT = 'contact with a worker was lost';

/** The search cannot go on, and says why. */
export class SearchOver extends Error {
  readonly verdict: 'unsupported' | 'error';

  constructor(verdict: 'unsupported' | 'error', message: string) {
    super(message);
    this.verdict = verdict;
  }
}
