// Checks the flags of an NFS site, and sizes its guest and its times, before anything is built or booted.
import { parseDuration } from '../../support/duration.ts';
import { UsageError } from '../../support/errors.ts';
import { parseInteger } from '../../support/numbers.ts';
import type { Pace, Site } from '../host.ts';
import { availableBytes } from '../machine.ts';
import type { SiteFlags, SiteNeeds, SitePlan } from '../sites.ts';
import { askedAccelerator } from './accelerator.ts';
import { checkPrerequisites } from './image.ts';
import { longestCacheMs, parseMountOptions, parseVersion } from './mount-options.ts';
import { type NfsSetup, openNfsSite, SPARE_HOSTS } from './site.ts';

const BASE_MB = 640;
const AGENT_MB = 32;
/** Room for a library, and for the spare that replaces a victim. */
const WORKER_MB = 24;

/**
 * One emulated core serves every call of the clients and of the servers. So the more watchers a trial has, the less
 * often each may look, and a lease is three looks long.
 */
function choosePace(procs: number, options: string): Pace {
  const leaseMs = 1500 * Math.ceil(procs / 8);
  return {
    leaseMs,
    slackMs: longestCacheMs(options) + 1000,
    // A first attempt may load a native library, which takes each worker over a second.
    hangMs: 30_000 + 3000 * procs,
    workers: Math.max(procs, Math.min(4 * procs, 90)),
    cores: 1,
  };
}

export function planNfs(fs: string, flags: SiteFlags, needs: SiteNeeds): SitePlan {
  const hosts = parseInteger(flags.hosts ?? '2', '--hosts', 1, 16);
  const version = parseVersion(flags['nfs-version']);
  const options = parseMountOptions(flags['mount-options']);
  const pace = choosePace(needs.procs, options);
  const memoryMb = BASE_MB + AGENT_MB * (hosts + SPARE_HOSTS) + WORKER_MB * Math.max(pace.workers, 2 * hosts);
  const availableMb = Math.round(availableBytes() / 2 ** 20);
  if (memoryMb > availableMb) {
    throw new UsageError(
      `--procs ${needs.procs} on NFS needs about ${memoryMb} MB of memory, and ${availableMb} MB is available`,
    );
  }
  const patienceMs = parseDuration(process.env.LOCKRACE_GUEST_TIMEOUT || '2m', 'LOCKRACE_GUEST_TIMEOUT');
  askedAccelerator();
  checkPrerequisites();
  const setup: NfsSetup = { fs, hosts, version, options, pace, memoryMb, patienceMs };
  return { fs, pace, open: (): Promise<Site> => openNfsSite(setup, needs), discard: async (): Promise<void> => {} };
}
