// A supervisor signals only the pid that it started, and that process's children live on. While they are still doing
// the protected work, no rival may get in. Once only idle ones are left, a rival must.
import { eventsOf } from '../harness/history/events.ts';
import type { Contender } from '../harness/run/contender.ts';
import type { Experiment, Variant } from '../harness/run/experiment.ts';
import { longHoldMs } from '../harness/run/setting.ts';
import type { Trial } from '../harness/run/trial.ts';
import { askOne, describeSelf, expectSuccessor } from './support/surroundings.ts';
import { lacksSigterm } from './support/windows.ts';

interface Orphaning extends Variant {
  signal: 'SIGKILL' | 'SIGTERM';
}

/** A shell puts off its trap until the work in the foreground has ended, so it may not end at all yet. */
const PATIENCE_MS = 500;

/** A command that leaves its hold to the background has said by then that it has ended. */
const DETACHING_MS = 300;

function hasFirstEnded(trial: Trial): boolean {
  return eventsOf(trial, 'ended').length === eventsOf(trial, 'launched').length;
}

function orphaning(name: string, signal: Orphaning['signal']): Orphaning {
  const explains = {
    'multi-leader': `after ${name} the protected work went on, and a rival got in; locks usually pass a locked descriptor on to the work, or end the work before they let go`,
    wedged: `after ${name} no work was running, and nobody took over; locks usually die with their holder, and are opened with close-on-exec so that no helper keeps them`,
  };
  return { name, signal, explains };
}

/** A module's process is the worker. */
async function orphanWorker(trial: Trial, holder: Contender, { name: label, signal }: Orphaning): Promise<void> {
  const { signalAlone } = holder.worker.process;
  const { pids, seesChildren } = await describeSelf(trial, holder);
  const mayHaveChildren = pids.length > 1 || !seesChildren;
  if (mayHaveChildren && !signalAlone) trial.giveUp('unsupported', "a module's children are spared only on --fs local");
  holder.leavesSurvivors = mayHaveChildren;
  const by = mayHaveChildren && signalAlone ? async (): Promise<void> => trial.defer(signalAlone(signal)) : undefined;
  await (signal === 'SIGKILL' ? trial.kill(holder, { label, by }) : trial.terminate(holder, { label, by }));
}

/** A command's work is `{hold}`, which counts as running only if it later answers. Another program's ends with it. */
async function orphanProgram(trial: Trial, holder: Contender, rival: Contender, how: Orphaning): Promise<void> {
  const hasWork = trial.setting.lock.exec !== undefined;
  if (hasWork && (await trial.until(() => hasFirstEnded(trial), DETACHING_MS)))
    trial.giveUp('inapplicable', 'its first process ends by itself while {hold} runs');
  const order = { signal: how.signal, alone: true, patienceMs: PATIENCE_MS };
  const end = (): Promise<boolean> => askOne(trial, holder, 'a signal', () => holder.tasks.endProgram(order));
  holder.reusable = false;
  await trial.outage(async () => {
    await trial.fault('orphan', end, {
      label: how.name,
      victim: holder,
      onHolder: true,
      startsGap: true,
      endsHold: !hasWork,
    });
    // A lock may be freed only after a tidying up, or be taken only once it is old enough.
    if (hasWork) {
      await trial.watch([rival], () => 0);
      if (!(await trial.until(() => rival.hasHeld, longHoldMs(trial.setting)))) await trial.awaitRefusals();
      await trial.halt([rival]);
    }
    await trial.release(holder);
    // What it does after its hold is still work, and no longer has a first process to wait for.
    await trial.sleep(trial.setting.lock.exec?.tailMs ?? 0);
  });
}

export default {
  name: 'orphans',
  description: 'Only the first process of the holder is killed, as by a supervisor. Its children live on.',
  audit: { asks: ['kin'] },
  hidesGap: true,
  maxProcs: 2,

  unsupported: lacksSigterm,

  variants: (): Orphaning[] => [
    orphaning('kill -9 of the first process', 'SIGKILL'),
    orphaning('SIGTERM to the first process', 'SIGTERM'),
  ],

  async run(trial: Trial, how: Orphaning): Promise<void> {
    const holder = await trial.startOne({ fresh: true });
    const rival = await trial.startOne({ host: holder.host });
    await trial.lead(holder);
    await (trial.setting.lock.external ? orphanProgram(trial, holder, rival, how) : orphanWorker(trial, holder, how));
    await expectSuccessor(trial, rival);
  },
} satisfies Experiment<Orphaning>;
