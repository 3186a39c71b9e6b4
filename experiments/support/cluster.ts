// A replicated store of one trial's own, for it to break.
import { LoadFailed } from '../../harness/run/pool.ts';
import type { Trial } from '../../harness/run/trial.ts';
import { TrialOver } from '../../harness/run/waits.ts';
import { messageOf, oneLine } from '../../harness/support/errors.ts';
import type { Cluster } from '../../locks/support/contract.ts';

/** The contenders are gone before the store is, or their last calls would fail. */
export async function withCluster(trial: Trial, script: (cluster: Cluster) => Promise<void>): Promise<void> {
  const { service, openServers } = trial.setting.lock;
  if (!service?.replicate || !openServers) trial.giveUp('unsupported', 'the lock has no replicated store');
  const servers = openServers();
  try {
    await script(await service.replicate(servers));
    await trial.dismiss();
  } catch (error) {
    await Promise.all(trial.contenders.map((contender) => contender.discard()));
    if (error instanceof TrialOver || error instanceof LoadFailed) throw error;
    trial.giveUp('inconclusive', oneLine(`the failover could not be staged: ${messageOf(error)}`));
  } finally {
    await servers.close();
  }
}
