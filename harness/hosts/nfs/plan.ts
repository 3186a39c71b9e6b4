// Checks the flags of a site in the guest, and sizes the guest and its times.
import { availableParallelism } from 'node:os';
import { parseDuration } from '../../support/duration.ts';
import { UsageError } from '../../support/errors.ts';
import { parseInteger } from '../../support/numbers.ts';
import { dealCores } from '../cores.ts';
import type { Pace, Site } from '../host.ts';
import { availableBytes } from '../machine.ts';
import type { SiteFlags, SiteNeeds, SitePlan } from '../site-plan.ts';
import { type Accelerator, type Choice, chooseAccelerator } from './accelerator.ts';
import { longestCacheMs, parseMountOptions, parseVersion } from './mount-options.ts';
import { type GuestSetup, openGuestSite, SPARE_HOSTS } from './site.ts';

const BASE_MB = 640;
const AGENT_MB = 32;
/** Room for a library, and for the spare that replaces a victim. */
const WORKER_MB = 24;
const MAX_GUESTS = 4;
/** A lease grows by a step for each so many contenders. */
const PROCS_PER_STEP = 8;

/**
 * One core serves every call of the clients and of the servers. So the more watchers a trial has, the less often each
 * may look, and a lease is three looks long.
 */
function choosePace({ name, startMs }: Accelerator, procs: number, cacheMs: number): Pace {
  const steps = Math.ceil(procs / PROCS_PER_STEP);
  return {
    leaseMs: name === 'tcg' ? 1500 * steps : Math.max(1500, 600 * steps),
    slackMs: cacheMs + 1000,
    // A first attempt may load a native library, which takes each worker over a second under emulation.
    hangMs: 30_000 + 3000 * procs,
    workers: Math.max(procs, Math.min(4 * procs, 90)),
    cores: 1,
    takesTurns: true,
    startMs,
  };
}

function parseSetup(fs: string, flags: SiteFlags): Pick<GuestSetup, 'fs' | 'hosts' | 'nfs' | 'patienceMs'> {
  const nfs =
    fs === 'guest-disk'
      ? undefined
      : { version: parseVersion(flags['nfs-version']), options: parseMountOptions(flags['mount-options']) };
  const hosts = parseInteger(flags.hosts ?? (nfs ? '2' : '1'), '--hosts', 1, 16);
  const patienceMs = parseDuration(process.env.LOCKRACE_GUEST_TIMEOUT || '2m', 'LOCKRACE_GUEST_TIMEOUT');
  return { fs, hosts, nfs, patienceMs };
}

function planOne(asked: ReturnType<typeof parseSetup>, choice: Choice, needs: SiteNeeds, sites: number): SitePlan {
  const { fs, hosts, nfs } = asked;
  const pace = choosePace(choice.accelerator, needs.procs, nfs ? longestCacheMs(nfs.options) : 0);
  const memoryMb = BASE_MB + AGENT_MB * (hosts + SPARE_HOSTS) + WORKER_MB * Math.max(pace.workers, 2 * hosts);
  const availableMb = Math.round(availableBytes() / 2 ** 20);
  if (memoryMb > availableMb) {
    throw new UsageError(
      `--procs ${needs.procs} on ${fs} needs about ${memoryMb} MB of memory, and ${availableMb} MB is available`,
    );
  }
  // A guest has one core. Its memory is a ceiling, of which our own locks use under half.
  const copies = Math.max(1, Math.min(MAX_GUESTS, availableParallelism(), Math.floor(availableMb / sites / memoryMb)));
  const nextCore = dealCores();
  const open = (): Promise<Site> => openGuestSite({ ...asked, choice, pace, memoryMb, core: nextCore() }, needs);
  return { fs, pace, copies, open, discard: async (): Promise<void> => {} };
}

/** All of `names` get the same kernel on the same accelerator. `sites` is how many share this machine's memory. */
export async function planGuests(
  names: string[],
  flags: SiteFlags,
  needs: SiteNeeds,
  sites: number,
): Promise<SitePlan[]> {
  const setups = names.map((fs) => parseSetup(fs, flags));
  const choice = await chooseAccelerator(flags['guest-kernel'], needs);
  return setups.map((asked) => planOne(asked, choice, needs, sites));
}
