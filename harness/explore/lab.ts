// Opens a site, and readies what the trials of a search or a replay are made from.
import type { Site } from '../hosts/host.ts';
import type { SitePlan } from '../hosts/sites.ts';
import type { LockUnderTest } from '../run/lock-under-test.ts';
import type { Timing } from '../run/plan.ts';
import { withRig } from '../run/rig.ts';
import type { Lab } from './runner.ts';

export type LabMaker = (lock: LockUnderTest, timing: Timing, procs: number, seed: number) => Lab;

export async function withLabs<T>(
  plan: SitePlan,
  signal: AbortSignal,
  use: (site: Site, makeLab: LabMaker) => Promise<T>,
): Promise<T> {
  const site = await plan.open();
  const { fs, kernel, nfsVersion, mountOptions } = site.facts;
  const where = { fs, kernel, nfsVersion, mountOptions, hosts: site.hosts.length };
  try {
    return await withRig(site, signal, (rig) =>
      use(site, (lock, timing, procs, seed) => {
        const { hangMs: _, ...times } = timing;
        const { name, version, expires } = lock.info;
        const what = { experiment: 'explore', variant: '', lock: name, lockVersion: version, expires };
        const header = { ...what, ...where, procs, cold: false, ...times, trial: 1, seed };
        return { setting: { site, lock, procs, cold: false, timing }, rig, header, signal };
      }),
    );
  } catch (error) {
    throw site.failure ?? error;
  } finally {
    await site.close();
  }
}
