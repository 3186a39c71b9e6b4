// A healthy holder, and a contender on a clone of its host: the same machine id, and another boot id.
import { randomUUID } from 'node:crypto';
import type { Contender } from '../harness/run/contender.ts';
import type { Experiment } from '../harness/run/experiment.ts';
import type { Setting } from '../harness/run/setting.ts';
import type { Trial } from '../harness/run/trial.ts';
import { bootIdWrapper, findUnshare, NO_NAMESPACES } from './support/namespaces.ts';
import { besiege } from './support/rivals.ts';

export default {
  name: 'clone',
  description: 'A cloned host, with the same machine id, wants a lock that is held.',
  audit: { asks: ['containers'] },
  simulates: 'A clone is a process that is given another boot id.',

  async unsupported(setting: Setting): Promise<string | undefined> {
    return setting.lock.known.asksContextForHost || (await findUnshare(setting)) ? undefined : NO_NAMESPACES;
  },

  async run(trial: Trial): Promise<void> {
    const leader = await trial.startOne();
    const identity = { machineId: leader.host.identity.machineId, bootId: randomUUID() };
    // Our locks ask `context.host`. Another may ask the kernel, so there the kernel must say the same.
    const wrapper = trial.setting.lock.known.asksContextForHost
      ? undefined
      : await bootIdWrapper(trial.setting, identity.bootId);
    const startClone = (): Promise<Contender> => trial.startOne({ host: leader.host, identity, wrapper });
    const clone = await trial.fault('clone', startClone, { label: 'a cloned machine id' });
    const others = await trial.start(trial.procs - 2);

    await trial.lead(leader);
    await besiege(trial, leader, [clone, ...others]);
  },
} satisfies Experiment;
