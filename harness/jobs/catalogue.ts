import type { Experiment } from '../run/experiment.ts';
import type { LockEntry } from '../run/lock-under-test.ts';

export interface ExperimentEntry {
  name: string;
  load(): Promise<Experiment>;
}

/** The locks and experiments that come with lockrace. The entry file hands it in: the harness imports neither. */
export interface Catalogue {
  locks: LockEntry[];
  experiments: ExperimentEntry[];
}

export const DEFAULT_LOCKS = ['stat-then-create', 'o-excl', 'lease', 'mkdir'];
export const DEFAULT_EXPERIMENTS = ['race', 'kill', 'term', 'mid-acquire', 'takeover'];
