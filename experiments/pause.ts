// The holder checks that it holds, and then stands still for longer than its lease. Whoever takes over writes. Then the
// old holder carries on, unaware. With --pause-for it stands still for each of those lengths instead.
import type { Contender } from '../harness/run/contender.ts';
import type { Experiment, Variant } from '../harness/run/experiment.ts';
import type { Setting } from '../harness/run/setting.ts';
import type { Trial } from '../harness/run/trial.ts';
import { now } from '../harness/support/clock.ts';
import { formatDuration } from '../harness/support/duration.ts';
import { defer } from '../harness/support/waiting.ts';
import { audit, updateAll, whileWorking } from './support/resource.ts';
import { reachSteadyState, type SteadyState } from './support/steady-state.ts';
import { lacksSigstop } from './support/windows.ts';

interface Pause extends Variant {
  /** `stuck`: only its work stands still, and its renewals go on. */
  how: 'stopped' | 'blocked' | 'stuck';
  lengthMs?: number;
  /** On waking it releases, in place of writing. */
  releases?: boolean;
  /** The resource accepts any write, even if the hold has a token. */
  unfenced?: boolean;
}

const PAUSES: Pause[] = [
  { name: 'stopped', how: 'stopped' },
  { name: 'blocked event loop', how: 'blocked' },
  { name: 'late release', how: 'stopped', releases: true },
  { name: 'stuck with heartbeat', how: 'stuck' },
];

/** What the others do while the holder stands still. */
async function sitOut(trial: Trial, watchers: readonly Contender[], { lengthMs, unfenced, how }: Pause): Promise<void> {
  const { leaseMs, watchMs, wedgeAfterMs } = trial.timing;
  const end = now() + (lengthMs ?? leaseMs);
  const evicted = (): boolean => watchers.some(({ holds }) => holds);
  const waitMs = lengthMs ?? Math.max(leaseMs + 2 * watchMs, how === 'stuck' ? 0 : wedgeAfterMs);
  // One more try, in case a stall kept every watcher from looking.
  if (!(await trial.until(evicted, waitMs)) && lengthMs === undefined) {
    await trial.volley(watchers.slice(-1));
    await trial.awaitLooks(watchers);
  }
  await updateAll(trial, watchers, !unfenced);
  await trial.sleep(Math.max(0, end - now()));
}

async function standStill(trial: Trial, { leader, watchers }: SteadyState, pause: Pause): Promise<void> {
  const { how, releases, lengthMs } = pause;
  const checked = defer<boolean>();
  leader.onNote = (): void => checked.resolve(true);
  const working = leader.tasks.update({ part: 'blocked', fenced: !pause.unfenced, releases });
  const [blocked] = await trial.ask([leader], 'a read', () => Promise.race([checked.promise, working]));
  if (!blocked) trial.misfire('a pause of a leader that had already lost the lock');

  leader.reusable = false;
  const label = how === 'stopped' ? 'SIGSTOP' : 'a blocked event loop';
  await trial.pause(leader, { label, lengthMs, signal: how === 'stopped' }, async () => {
    try {
      await sitOut(trial, watchers, pause);
      // A successor may learn that the release has robbed it before anyone else gets in.
      if (releases) for (const successor of watchers.filter(({ holds }) => holds)) trial.spare(successor);
    } finally {
      leader.worker.process.openGate('go');
    }
  });
  await trial.ask([leader], releases ? 'release' : 'a write', () => working);
  // If that release removed the successor's lock, the next to ask gets it too.
  if (releases) await trial.volley([leader]);
}

export default {
  name: 'pause',
  description: 'The holder freezes between its check and its write for longer than the lease, then carries on.',
  audit: { asks: ['pause'] },
  hidesGap: true,

  variants({ lock, pausesMs }: Setting): Pause[] {
    if (pausesMs)
      return pausesMs.map((lengthMs) => ({
        name: `stopped for ${formatDuration(lengthMs)}`,
        how: 'stopped',
        lengthMs,
      }));
    // A lock in another program does not share the worker's event loop.
    const pauses = PAUSES.filter(({ how }) => how !== 'blocked' || !lock.external);
    if (lock.options.fencing !== 'off') return pauses;
    return pauses.map((pause) => ({ ...pause, name: `${pause.name}, unfenced`, unfenced: true }));
  },

  async run(trial: Trial, pause: Pause): Promise<void> {
    const lack = pause.how === 'stopped' && lacksSigstop(trial.setting);
    if (lack) trial.giveUp('unsupported', lack);
    const state = await reachSteadyState(trial);
    const { leader, watchers } = state;
    if (pause.how !== 'stuck') await standStill(trial, state, pause);
    else {
      const work = (): Promise<void> =>
        whileWorking(trial, leader, () => sitOut(trial, watchers, pause), !pause.unfenced);
      await trial.fault('pause', work, { label: 'stuck work', victim: leader, onHolder: true });
    }
    await audit(trial);
  },
} satisfies Experiment<Pause>;
