import type { Contender, StartOptions } from '../../harness/run/contender.ts';
import type { Trial } from '../../harness/run/trial.ts';

export interface SteadyState {
  leader: Contender;
  watchers: Contender[];
}

/** One contender and the rest, all up. One of the rest shares the first's host, so that recovery can depend on it. */
export async function castLeader(trial: Trial, fresh = false, options: StartOptions = {}): Promise<SteadyState> {
  const leader = await trial.startOne({ ...options, fresh });
  const others = await trial.start(trial.procs - 2, options);
  const watchers = [...others, await trial.startOne({ ...options, host: leader.host })];
  await Promise.all(watchers.map((watcher) => watcher.starting));
  return { leader, watchers };
}

/** A leader at a random phase of its renewals, and watchers at random phases that have each looked at least once. */
export async function settle(trial: Trial, { leader, watchers }: SteadyState): Promise<SteadyState> {
  await trial.lead(leader);
  await trial.watch(watchers);
  await trial.sleep(trial.timing.watchMs + trial.random() * trial.timing.renewMs);
  return { leader, watchers };
}

export async function reachSteadyState(trial: Trial): Promise<SteadyState> {
  return settle(trial, await castLeader(trial));
}

/**
 * The same, for a leader that is about to die. It is a spare, so that the warm workers live on, and its calls go in the
 * history, so that a wedge can be traced to one.
 */
export async function readyVictim(trial: Trial): Promise<SteadyState> {
  const { leader, watchers } = await castLeader(trial, true);
  trial.trace(leader);
  return settle(trial, { leader, watchers });
}
