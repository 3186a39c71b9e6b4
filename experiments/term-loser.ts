// A contender that was refused, or is still waiting, ends. Whatever it tidies up, the holder's lock must stay.
import { eventsOf } from '../harness/history/events.ts';
import type { Experiment, Variant } from '../harness/run/experiment.ts';
import { longHoldMs, type Setting } from '../harness/run/setting.ts';
import type { Trial } from '../harness/run/trial.ts';
import { STEADY_LEASE_MS, tryToIntrude } from './support/surroundings.ts';
import { lacksSigterm } from './support/windows.ts';

interface Ending extends Variant {
  signal?: 'SIGTERM';
}

/** How long a program has to tidy up in. */
const PATIENCE_MS = 1000;
const REMEDY = 'locks usually set their clean-up only once they hold, and remove only what is their own';

function ending(name: string, signal?: Ending['signal']): Ending {
  const cause = `a contender that never held the lock ${signal ? 'got SIGTERM' : 'ended'}`;
  const explains = {
    'multi-leader': `${cause}, and then a rival got in beside the holder; ${REMEDY}`,
    dropped: `${cause}, and the holder lost its lock; ${REMEDY}`,
  };
  return { name, signal, explains };
}

export default {
  name: 'term-loser',
  description: 'A process that did not get the lock gets SIGTERM, or exits. Then a rival tries.',
  audit: { asks: ['kin'], procs: 3 },
  maxProcs: 3,
  minLeaseMs: STEADY_LEASE_MS,

  unsupported: lacksSigterm,

  // A `cmd:` program that waits reads no input.
  variants: ({ lock }: Setting): Ending[] => [
    ending('SIGTERM', 'SIGTERM'),
    ...(lock.external && lock.info.blocking && !lock.exec ? [] : [ending('exit')]),
  ],

  async run(trial: Trial, { name, signal }: Ending): Promise<void> {
    const holder = await trial.startOne();
    const loser = await trial.startOne({ fresh: true, host: holder.host });
    const rival = await trial.startOne();
    await trial.lead(holder);
    trial.spare(holder);
    await trial.volley([loser]);
    await trial.awaitRefusals();
    // A command exits by itself: at once, or when it gives up waiting. One that never does gets SIGTERM after all.
    const { exec } = trial.setting.lock;
    const hasEnded = (): boolean => loser.hasHeld || eventsOf(trial, 'ended').some(({ who }) => who === loser.who);
    if (exec && !signal) await trial.until(hasEnded, longHoldMs(trial.setting));
    if (loser.hasHeld) return;

    const label = `${exec && !hasEnded() ? 'SIGTERM' : name} of a loser`;
    const order = { signal: exec ? ('SIGTERM' as const) : signal, patienceMs: PATIENCE_MS };
    const quit = async (): Promise<void> => void loser.tasks.quit(order).catch(() => {});
    const by = signal && !trial.setting.lock.external ? undefined : quit;
    await trial.terminate(loser, { label, onHolder: false, startsGap: false, by });
    await tryToIntrude(trial, rival);
  },
} satisfies Experiment<Ending>;
