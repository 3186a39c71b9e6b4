import type { SpareHost } from '../../harness/hosts/host.ts';
import type { Setting } from '../../harness/run/setting.ts';
import type { Trial } from '../../harness/run/trial.ts';
import { type SteadyState, settle } from './steady-state.ts';

export function needsSpareHosts({ site }: Setting): string | undefined {
  return site.borrowHost ? undefined : 'it needs hosts that can be cut off: --fs nfs or nfs-reexport';
}

/** The next trial may cut the host off at once, so this trial's contenders must be gone from it first. */
async function vacate(trial: Trial, host: SpareHost): Promise<void> {
  try {
    // First, or a watcher could profit from a return that is no part of the trial.
    await trial.halt(trial.contenders);
    await host.restore();
    await Promise.all(trial.contenders.filter((one) => one.host === host).map((one) => one.discard()));
  } finally {
    host.giveBack();
  }
}

/** As `reachSteadyState`, with the leader alone on a host that no other trial uses. */
export async function leadFromSpareHost(trial: Trial): Promise<SteadyState & { host: SpareHost }> {
  const host = (await trial.setting.site.borrowHost?.()) ?? trial.giveUp('unsupported', 'the site has no spare host');
  trial.defer(() => vacate(trial, host));
  const leader = await trial.startOne({ host });
  const watchers = await trial.start(trial.procs - 1);
  await Promise.all(watchers.map((watcher) => watcher.starting));
  return { host, ...(await settle(trial, { leader, watchers })) };
}
