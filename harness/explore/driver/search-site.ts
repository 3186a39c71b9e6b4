// Opens a site, and readies what the trials of a search or a replay are made from.
import type { TrialHeader } from '../../history/events.ts';
import type { Site } from '../../hosts/host.ts';
import type { SitePlan } from '../../hosts/sites.ts';
import type { LockUnderTest } from '../../run/lock-under-test.ts';
import type { PoolOptions } from '../../run/pool.ts';
import { type Resources, withResources } from '../../run/resources.ts';
import type { Setting, Timing } from '../../run/setting.ts';

/** One lock on one site. */
export interface SearchSite {
  setting: Setting;
  resources: Resources;
  header: TrialHeader;
  signal: AbortSignal;
}

export type SearchSiteMaker = (lock: LockUnderTest, timing: Timing, procs: number, seed: number) => SearchSite;

/** The dead holder must be older than every contender after it, and replays need workers beside the search's. */
const POOL: PoolOptions = { controls: true, oldestFirst: true, distinctPids: true, keepsSurplus: true };

/** The site stays open afterwards. */
export function withSearchMaker<T>(
  site: Site,
  signal: AbortSignal,
  use: (make: SearchSiteMaker) => Promise<T>,
): Promise<T> {
  const { fs, kernel, nfsVersion, mountOptions } = site.facts;
  const where = { fs, kernel, nfsVersion, mountOptions, hosts: site.hosts.length };
  const withMaker = (resources: Resources): Promise<T> =>
    use((lock, timing, procs, seed) => {
      const { hangMs: _, ...times } = timing;
      const { name, version, expires, tokensRise } = lock.info;
      const what = { experiment: 'explore', variant: '', lock: name, lockVersion: version, expires, tokensRise };
      const header = { ...what, ...where, procs, cold: false, ...times, trial: 1, seed };
      return { setting: { site, lock, procs, cold: false, timing }, resources, header, signal };
    });
  return withResources(site, signal, withMaker, POOL);
}

export async function withSearchSite<T>(
  plan: SitePlan,
  signal: AbortSignal,
  use: (site: Site, make: SearchSiteMaker) => Promise<T>,
): Promise<T> {
  const site = await plan.open();
  try {
    return await withSearchMaker(site, signal, (make) => use(site, make));
  } catch (error) {
    throw site.failure ?? error;
  } finally {
    await site.close();
  }
}
