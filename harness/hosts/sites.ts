// From the flags that say where to run, to sites.

import { UsageError } from '../support/errors.ts';
import { normaliseName, splitList, unknownName } from '../support/names.ts';
import { parseInteger } from '../support/numbers.ts';
import { requireRoom } from './headroom.ts';
import type { Site } from './host.ts';
import { openLocalSite } from './local-site.ts';
import { availableBytes, WORKER_BYTES } from './machine.ts';
import type { SiteFlags, SiteNeeds, SitePlan } from './site-plan.ts';
import { wantsSsh } from './ssh/flags.ts';

const FILESYSTEMS = ['local', 'guest-disk', 'nfs', 'nfs-reexport'];

export { GUEST_FLAGS, SITE_FLAGS, type SitePlan } from './site-plan.ts';

function planLocal(flags: SiteFlags, { procs }: SiteNeeds): SitePlan {
  const [needed, available] = [procs * WORKER_BYTES, availableBytes()].map((bytes) => Math.round(bytes / 2 ** 20));
  if (Number(needed) > Number(available)) {
    throw new UsageError(`--procs ${procs} needs about ${needed} MB of memory, and ${available} MB is available`);
  }
  requireRoom(procs);
  const site = openLocalSite(flags.dir);
  return { fs: 'local', pace: site.pace, copies: 1, open: async (): Promise<Site> => site, discard: site.close };
}

/** A flag that no filesystem of the list would heed is refused, so that nobody reads results as if it had been. */
function refuseUnused(flags: SiteFlags, names: readonly string[]): void {
  if (flags.dir !== undefined && !names.includes('local')) {
    throw new UsageError('--dir is for --fs local: the NFS guest has a disk of its own');
  }
  const unused = (['nfs-version', 'mount-options'] as const).find((flag) => flags[flag] !== undefined);
  if (unused && !names.some((name) => name.startsWith('nfs'))) {
    throw new UsageError(`--${unused} needs --fs nfs or --fs nfs-reexport`);
  }
  if (names.some((name) => name !== 'local')) return;
  if (flags.hosts !== undefined && parseInteger(flags.hosts, '--hosts', 1, 16) > 1) {
    throw new UsageError('--fs local has one host, so --hosts must be 1');
  }
  if (flags['guest-kernel'] !== undefined)
    throw new UsageError('--guest-kernel needs --fs guest-disk, nfs or nfs-reexport');
}

/** Throws a UsageError for anything that can be known to be wrong before a trial runs. */
export async function planSites(flags: SiteFlags, needs: SiteNeeds): Promise<SitePlan[]> {
  requireRoom(1);
  if (wantsSsh(flags)) return [await (await import('./ssh/site.ts')).planSsh(flags, needs)];
  const typed = splitList(flags.fs ?? 'local', '--fs');
  const unknown = typed.find((name) => !FILESYSTEMS.includes(normaliseName(name)));
  if (unknown) throw unknownName('filesystem', unknown, FILESYSTEMS);
  const names = [...new Set(typed.map(normaliseName))];
  refuseUnused(flags, names);
  const plans: SitePlan[] = [];
  try {
    const inGuest = names.filter((name) => name !== 'local');
    if (names.includes('local')) plans.push(planLocal(flags, needs));
    if (inGuest.length > 0) {
      plans.push(...(await (await import('./nfs/plan.ts')).planGuests(inGuest, flags, needs, names.length)));
    }
  } catch (error) {
    await Promise.all(plans.map((plan) => plan.discard()));
    throw error;
  }
  return plans.sort((a, b) => names.indexOf(a.fs) - names.indexOf(b.fs));
}
