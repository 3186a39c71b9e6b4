import type { Contender, StartOptions } from '../../harness/run/contender.ts';
import type { Trial } from '../../harness/run/trial.ts';

export interface SteadyState {
  leader: Contender;
  watchers: Contender[];
}

/** `leader` and `firstWatcher` are laid over `all`. */
export type Casting = Partial<Record<'all' | 'leader' | 'firstWatcher', StartOptions>>;

/** A spare, so that the warm workers outlive its death. */
export const FRESH_LEADER: Casting = { leader: { fresh: true } };

/** One contender and the rest, all up. One of the rest shares the first's host, so that recovery can depend on it. */
export async function castLeader(trial: Trial, casting: Casting = {}): Promise<SteadyState> {
  const { all, firstWatcher } = casting;
  const leader = await trial.startOne({ ...all, ...casting.leader });
  const watchers = firstWatcher && trial.procs > 2 ? await trial.start(1, { ...all, ...firstWatcher }) : [];
  watchers.push(...(await trial.start(trial.procs - 2 - watchers.length, all)));
  watchers.push(await trial.startOne({ ...all, ...(watchers.length === 0 && firstWatcher), host: leader.host }));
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

/** The same, for a leader that is about to die. Its calls go in the history, so that a wedge can be traced to one. */
export async function readyVictim(trial: Trial): Promise<SteadyState> {
  const { leader, watchers } = await castLeader(trial, FRESH_LEADER);
  trial.trace(leader);
  return settle(trial, { leader, watchers });
}
