// The filesystem keeps whole seconds, or two. A healthy holder must keep its lock, against a rival that comes within the
// same tick, so that their times tie, and against one that goes on trying while the holder's files seem to age.
import { eventsOf } from '../harness/history/events.ts';
import type { Contender } from '../harness/run/contender.ts';
import type { Experiment, Variant } from '../harness/run/experiment.ts';
import type { Setting } from '../harness/run/setting.ts';
import type { Trial } from '../harness/run/trial.ts';
import { now } from '../harness/support/clock.ts';
import { follow } from './support/program-calls.ts';
import { askOne, describeSelf, expectSuccessor, requireSight, tryToIntrude } from './support/surroundings.ts';

interface Grain extends Variant {
  tickMs: number;
}

/** Within a tick, a pair of attempts starts this long after its beginning. */
const INTO_TICK_MS = 20;

function grain(name: string, tickMs: number): Grain {
  const explains = {
    'multi-leader': `with file times in ${name}, a rival got in beside a healthy holder; locks usually break ties by something else, and wait a tick longer than the lease`,
    dropped: `with file times in ${name}, a healthy holder lost its lock; locks usually read back the time that the filesystem has kept, and compare with that`,
  };
  return { name, tickMs, explains };
}

async function startCoarse(trial: Trial, { name, tickMs }: Grain): Promise<Contender> {
  const victim = await trial.startOne({ fresh: true, connectsLater: true });
  // A library may remember how fine the times were.
  victim.reusable = false;
  const coarsen = (): Promise<unknown> =>
    trial.setting.lock.external
      ? follow(trial, victim, { tickMs })
      : askOne(trial, victim, 'its start', () => victim.tasks.coarsenTimes(tickMs));
  await trial.fault('coarse', coarsen, { label: `file times in ${name}`, victim });
  await trial.connect([victim]);
  return victim;
}

/** The rival comes in the same tick. Says whether it was kept out. */
async function tie(trial: Trial, holder: Contender, rival: Contender, tickMs: number): Promise<boolean> {
  await trial.sleep(INTO_TICK_MS + tickMs - ((await describeSelf(trial, holder)).wallMs % tickMs));
  await trial.lead(holder);
  trial.spare(holder);
  await tryToIntrude(trial, rival);
  return holder.holds && !rival.hasHeld;
}

/** Through one whole tick, but only for as long as the holder's lease is being renewed. */
async function keepTrying(trial: Trial, holder: Contender, rival: Contender, tickMs: number): Promise<boolean> {
  const { leaseMs, watchMs } = trial.timing;
  const isOver = (): boolean => rival.hasHeld || !holder.holds;
  const countRenewals = (): number => eventsOf(trial, 'renewed').length;
  await trial.watch([rival]);
  for (const end = now() + tickMs + watchMs; !isOver() && now() < end; ) {
    const before = countRenewals();
    const waitMs = trial.setting.lock.info.expires ? 0.6 * leaseMs : end - now();
    if (!(await trial.until(() => isOver() || countRenewals() > before, waitMs))) break;
  }
  await trial.halt([rival]);
  return !isOver();
}

async function contest(trial: Trial, first: Contender, second: Contender, tickMs: number): Promise<void> {
  if (!(await tie(trial, first, second, tickMs)) || !(await keepTrying(trial, first, second, tickMs))) return;
  if (trial.setting.lock.exec?.isOneShot) return;
  await trial.release(first);
  // Now the other way round, since a tie may go to the lower name or pid. One that waits by itself is in line already.
  if (!(await expectSuccessor(trial, second))) return;
  await trial.halt([second]);
  await trial.release(second);
  await tie(trial, second, first, tickMs);
}

export default {
  name: 'coarse-time',
  description: 'The filesystem keeps whole seconds, or two, so that times tie.',
  audit: { asks: ['clocks'] },
  simulates: 'Coarse file times are those of the real filesystem, rounded down as the lock reads them.',
  maxProcs: 2,
  // With a lease of under a tick no lock that goes by file times could pass, and nobody would choose one.
  minLeaseMs: 3000,

  variants: ({ lock, timing }: Setting): Grain[] => [
    grain('whole seconds', 1000),
    ...(!lock.info.expires || timing.leaseMs > 2000 + timing.renewMs ? [grain('two seconds', 2000)] : []),
  ],

  async run(trial: Trial, how: Grain): Promise<void> {
    const [first, second] = [await startCoarse(trial, how), await startCoarse(trial, how)];
    await contest(trial, first, second, how.tickMs);
    await requireSight(trial, first);
  },
} satisfies Experiment<Grain>;
