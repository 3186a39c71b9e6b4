// Contenders in real pid namespaces, where another's pid looks dead or looks like their own; and a container whose
// pid 1 is killed and comes back as pid 1.
import type { Contender } from '../harness/run/contender.ts';
import type { Experiment, Variant } from '../harness/run/experiment.ts';
import type { Setting } from '../harness/run/setting.ts';
import type { Trial } from '../harness/run/trial.ts';
import { containerWrapper, findUnshare, NO_NAMESPACES } from './support/namespaces.ts';
import { besiege } from './support/rivals.ts';

interface Layout extends Variant {
  leaderContained: boolean;
  restarts?: boolean;
}

async function startContained(trial: Trial, host?: Contender['host']): Promise<Contender> {
  const wrapper = await containerWrapper(trial.setting);
  return trial.fault('namespace', () => trial.startOne({ host, wrapper }), { label: 'separate pid namespaces' });
}

export default {
  name: 'containers',
  description: 'Processes run in separate pid namespaces, and one restarts under the same pid.',
  audit: { asks: ['containers'] },

  unsupported: async (setting: Setting): Promise<string | undefined> =>
    (await findUnshare(setting)) ? undefined : NO_NAMESPACES,

  variants: (): Layout[] => [
    { name: 'pid looks dead', leaderContained: false },
    { name: 'pid looks like its own', leaderContained: true },
    { name: 'restart under the same pid', leaderContained: true, restarts: true },
  ],

  async run(trial: Trial, { leaderContained, restarts }: Layout): Promise<void> {
    const leader = leaderContained ? await startContained(trial) : await trial.startOne();
    // Started while the leader's namespace is still open, so that it cannot be given that namespace's id.
    const rivals = [await startContained(trial, leader.host), ...(await trial.start(trial.procs - 2))];
    await trial.lead(leader);
    if (!restarts) return besiege(trial, leader, rivals);

    await trial.kill(leader);
    await trial.watch(rivals);
    await trial.awaitSuccessor(rivals);
  },
} satisfies Experiment<Layout>;
