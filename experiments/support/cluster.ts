// A replicated store of one trial's own, for it to break.
import { LoadFailed } from '../../harness/run/pool.ts';
import { TrialOver } from '../../harness/run/stage.ts';
import type { Trial } from '../../harness/run/trial.ts';
import { messageOf, oneLine } from '../../harness/support/errors.ts';
import type { Cluster } from '../../locks/support/contract.ts';

/** `cause` returns once the fault has taken effect. */
export async function storeFault(trial: Trial, kind: string, label: string, cause: () => Promise<void>): Promise<void> {
  trial.checkSpoiled();
  trial.record({ type: 'fault', kind, label });
  await cause();
  trial.record({ type: 'fired', kind });
}

async function leave(trial: Trial): Promise<void> {
  await trial.halt(trial.contenders);
  const living = trial.contenders.filter(({ alive }) => alive);
  for (const { who, holds } of living) if (holds) trial.record({ type: 'release-ordered', who });
  await trial.ask(living, 'release', (contender) => contender.call('leave', {}));
  await Promise.all(living.filter(({ worker }) => !worker.clean).map((contender) => contender.discard()));
}

/** The contenders are gone before the store is, or their last calls would fail. */
export async function withCluster(trial: Trial, script: (cluster: Cluster) => Promise<void>): Promise<void> {
  const { service, openLab } = trial.setting.lock;
  if (!service?.replicate || !openLab) trial.giveUp('unsupported', 'the lock has no replicated store');
  const lab = openLab();
  try {
    await script(await service.replicate(lab));
    await leave(trial);
  } catch (error) {
    await Promise.all(trial.contenders.map((contender) => contender.discard()));
    if (error instanceof TrialOver || error instanceof LoadFailed) throw error;
    trial.giveUp('inconclusive', oneLine(`the failover could not be staged: ${messageOf(error)}`));
  } finally {
    await lab.close();
  }
}
