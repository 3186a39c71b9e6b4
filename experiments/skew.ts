// One contender's wall clock is wrong, by much more than a lease; or everyone's goes back after the holder has crashed.
import { eventsOf } from '../harness/history/events.ts';
import type { Contender, StartOptions } from '../harness/run/contender.ts';
import type { Experiment, Variant } from '../harness/run/experiment.ts';
import type { Trial } from '../harness/run/trial.ts';
import { formatDuration } from '../harness/support/duration.ts';
import { CLOCK_OFFSET } from '../harness/worker/protocol.ts';
import { follow } from './support/program-calls.ts';
import { besiege } from './support/rivals.ts';
import { type Casting, castLeader, type SteadyState } from './support/steady-state.ts';
import { lacksShell } from './support/windows.ts';
import { withVariables } from './support/wrappers.ts';

type Direction = 'ahead' | 'behind';

interface Skew extends Variant {
  cast?(trial: Trial): Casting;
  play(trial: Trial, state: SteadyState): Promise<void>;
}

/** The error must outlast the wait for a wedge, which is longer for a lock that waits by itself. */
const [DEADLINES, DEADLINES_OF_A_WAITER] = [3, 10];

/** Another program's clock can be set only if it was started under the tracer. */
async function makeSettable(trial: Trial, contenders: readonly Contender[]): Promise<void> {
  const restart = (one: Contender): Promise<void> => follow(trial, one, { clock: 'wall' });
  for (const one of trial.setting.lock.external ? contenders : []) {
    one.changes.push(restart);
    await restart(one);
  }
}

function offsetOf({ timing }: Trial, direction: Direction, deadlines = DEADLINES): number {
  const sizeMs = Math.max(15_000, 3 * timing.leaseMs, deadlines * timing.wedgeAfterMs);
  return direction === 'ahead' ? sizeMs : -sizeMs;
}

/** A module may read the clock as it is loaded, or go by `performance.timeOrigin`, so it needs a process of its own. */
function wrongAtLaunch(trial: Trial, direction: Direction): StartOptions {
  const { external, known } = trial.setting.lock;
  if (external || known.keepsNoState || lacksShell(trial.setting)) return {};
  return { wrapper: withVariables({ [CLOCK_OFFSET]: String(offsetOf(trial, direction)) }) };
}

async function shift(
  trial: Trial,
  contenders: readonly Contender[],
  direction: Direction,
  deadlines?: number,
): Promise<void> {
  const offsetMs = offsetOf(trial, direction, deadlines);
  const label = `a clock ${formatDuration(Math.abs(offsetMs))} ${direction}`;
  const setClock = async (one: Contender): Promise<boolean> => (await one.tasks.skew(offsetMs)) === true;
  await trial.ask(contenders, 'setting the clock', (victim) => {
    victim.changes.push(setClock);
    return trial.fault('skew', () => setClock(victim), { label, victim });
  });
}

async function begin(trial: Trial, leader: Contender): Promise<void> {
  await trial.connect(trial.contenders);
  await trial.lead(leader);
}

async function contest(trial: Trial, { leader, watchers }: SteadyState, isOnLeader = false): Promise<void> {
  const { blocking, expires } = trial.setting.lock.info;
  await besiege(trial, leader, watchers, { needsLooks: true, isOnLeader });
  // Or its lease would run out while the waiters are seen to be kept out.
  if (blocking && expires && eventsOf(trial, 'renewed').length === 0 && leader.holds) await trial.release(leader);
}

/** Whether the step ran out the time limit of the one wait that could have met it. A limit that later waits share is not that. */
function hasCutWaitShort(trial: Trial): boolean {
  const [step] = eventsOf(trial, 'fault');
  const errors = eventsOf(trial, 'error').filter(({ who }) => who === step?.who);
  const cut = step && errors.find(({ since, t }) => since < step.t && step.t < t);
  return cut !== undefined && !errors.some(({ since, t }) => since > cut.t && t - since < 1.5 * (cut.t - cut.since));
}

const SKEWS: Skew[] = [
  {
    name: 'watcher ahead',
    cast: (trial: Trial): Casting => ({ firstWatcher: wrongAtLaunch(trial, 'ahead') }),
    async play(trial: Trial, { leader, watchers }: SteadyState): Promise<void> {
      await makeSettable(trial, watchers.slice(0, 1));
      await shift(trial, watchers.slice(0, 1), 'ahead');
      await begin(trial, leader);
      await contest(trial, { leader, watchers });
    },
  },
  {
    name: 'holder behind',
    cast: (trial: Trial): Casting => ({ leader: wrongAtLaunch(trial, 'behind') }),
    async play(trial: Trial, { leader, watchers }: SteadyState): Promise<void> {
      await makeSettable(trial, [leader]);
      await shift(trial, [leader], 'behind');
      await begin(trial, leader);
      await contest(trial, { leader, watchers }, true);
    },
  },
  {
    name: 'watcher steps ahead',
    async play(trial: Trial, { leader, watchers }: SteadyState): Promise<void> {
      await makeSettable(trial, watchers.slice(0, 1));
      await begin(trial, leader);
      await trial.volley(watchers.slice(0, 1));
      await shift(trial, watchers.slice(0, 1), 'ahead');
      await contest(trial, { leader, watchers });
      if (hasCutWaitShort(trial))
        trial.giveUp('inconclusive', "the step ran out the waiter's own time limit; give it one of over a minute");
    },
  },
  {
    name: 'back after a crash',
    async play(trial: Trial, { leader, watchers }: SteadyState): Promise<void> {
      await makeSettable(trial, watchers);
      await begin(trial, leader);
      await trial.kill(leader);
      await shift(trial, watchers, 'behind', trial.setting.lock.info.blocking ? DEADLINES_OF_A_WAITER : DEADLINES);
      await trial.watch(watchers);
      await trial.awaitSuccessor(watchers);
    },
  },
];

export default {
  name: 'skew',
  description: "A process's wall clock is ahead or behind, or steps.",
  audit: { asks: ['clocks'] },
  simulates: 'Clock skew shifts the wall clock that the lock reads; monotonic clocks and file times stay true.',
  hidesGap: true,

  variants: (): Skew[] => SKEWS,

  async run(trial: Trial, skew: Skew): Promise<void> {
    await skew.play(trial, await castLeader(trial, { ...skew.cast?.(trial), all: { connectsLater: true } }));
  },
} satisfies Experiment<Skew>;
