// Everyone acquires, reads, works for a millisecond, writes and releases, in a loop.
import type { Experiment, Variant } from '../harness/run/experiment.ts';
import type { Setting } from '../harness/run/plan.ts';
import type { Trial } from '../harness/run/trial.ts';
import { formatDuration } from '../harness/support/duration.ts';
import { Churning, retryMs, startChurners } from './support/churning.ts';

export default {
  name: 'churn',
  description: 'Everyone takes the lock, writes and releases, in a loop.',
  runsAlone: true,

  variants: (setting: Setting): Variant[] => [{ name: `retry every ${formatDuration(retryMs(setting))}` }],

  async run(trial: Trial): Promise<void> {
    const { hosts, pace } = trial.setting.site;
    // A lock that can be woken by the kernel may be; across hosts it would hear nothing.
    const contenders = await startChurners(trial, trial.procs, {
      options: { notify: trial.setting.lock.options.notify ?? String(hosts.length === 1) },
    });
    const churning = new Churning(trial, 2 * pace.leaseMs, 1);
    for (const contender of contenders) churning.add(contender);
    await churning.finish();
  },
} satisfies Experiment;
