// The holder is dead and its lease has run out. N processes go for the lock at one instant, again and again until one
// wins, since libraries go stale later than they say.
import type { Experiment } from '../harness/run/experiment.ts';
import type { Trial } from '../harness/run/trial.ts';
import { lacksGroupKill } from './support/windows.ts';

export default {
  name: 'takeover',
  description: "All processes go for a dead holder's lock at one instant.",
  audit: { asks: ['exclusion', 'crash'], comesFirst: true, procs: 6, trials: 4 },
  hidesGap: true,
  beginsAlone: true,

  unsupported: lacksGroupKill,

  async run(trial: Trial): Promise<void> {
    const holder = await trial.startOne({ fresh: true });
    await trial.lead(holder);
    await trial.kill(holder);
    if (trial.setting.lock.info.expires) await trial.sleep(trial.timing.leaseMs);

    const contenders = [...(await trial.start(trial.procs - 1)), ...(await trial.start(1, { host: holder.host }))];
    await trial.volleyUntilWon(contenders);
  },
} satisfies Experiment;
