// What each model's dead holder left behind. It is copied, so that no holder need be run and killed for every schedule.
import type { Stop } from '../../calls/held-contender.ts';
import { now } from '../../support/clock.ts';
import type { Model } from '../model/model.ts';
import { DEAD_HOLDER } from '../model/state.ts';
import type { Executor } from './executor.ts';
import type { Schedule, Snapshot } from './schedule.ts';

/** A dead holder's pids are given out again once all others have been. That takes longer than this. */
const PIDS_STAY_FREE_MS = 3000;

export class Snapshots {
  /** Those in snapshots, where even a random name comes again. */
  readonly names = new Set<string>();

  private readonly executor: Executor;
  /** Null where the dead holder must really be run, and killed, in every schedule. */
  private readonly taken = new WeakMap<Model, Snapshot | null>();

  constructor(executor: Executor) {
    this.executor = executor;
  }

  of(model: Model): Snapshot | undefined {
    return this.executor.copiesMislead ? undefined : (this.taken.get(model) ?? undefined);
  }

  forget(model: Model): void {
    this.taken.delete(model);
  }

  /** Call when `schedule` has brought the dead holder to its end. Does nothing if `model` has had its snapshot. */
  async take(model: Model, schedule: Schedule): Promise<void> {
    const { sightings, copiesMislead } = this.executor;
    if (copiesMislead || this.taken.has(model)) return;
    const { execution } = schedule;
    const copy = await execution.save(DEAD_HOLDER);
    await schedule.kill([DEAD_HOLDER]);
    const owner = execution.owners.find(({ who }) => who === DEAD_HOLDER);
    // What it did out of sight is not in the folder, and cannot be copied.
    const isWhole = !sightings.has('step') && !sightings.has('writes outside');
    const snapshot = copy !== undefined && owner && isWhole ? { copy, owner, freeAt: now() } : null;
    for (const name of (snapshot && this.executor.listNames?.(copy)) ?? []) this.names.add(name);
    this.taken.set(model, snapshot);
  }

  /** Whether two calls have copied names in the same places of their paths. */
  areNamedAlike(one: Stop, other: Stop): boolean {
    const mark = (stop: Stop): string =>
      (stop.at === 'call' ? stop.call.paths : [])
        .flatMap((path) => path.split('/').map((name) => this.names.has(name)))
        .join();
    return mark(one) === mark(other);
  }

  /** Worth asking, since a new dead holder costs a warm worker, and every other schedule waits for it. */
  hasFreePids(snapshot: Snapshot): boolean {
    if (now() - snapshot.freeAt <= PIDS_STAY_FREE_MS) return true;
    const isFree = this.executor.isJustFreed?.(snapshot.owner) === true;
    if (isFree) snapshot.freeAt = now();
    return isFree;
  }
}
