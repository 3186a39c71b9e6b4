// Runs every check on a site, through workers on its hosts.
import pMap from 'p-map';
import type { Host, Site } from '../hosts/host.ts';
import { Barrier } from '../run/barrier.ts';
import type { LockEntry } from '../run/lock-under-test.ts';
import { formatDuration } from '../support/duration.ts';
import { round } from '../support/numbers.ts';
import { findUnusable } from './file-locks.ts';
import type { Findings, HostFinding, KernelLockFinding, TimestampFinding, UnusableLockFinding } from './findings.ts';
import { checkKernelLock } from './kernel-locks.ts';
import { Prober } from './prober.ts';
import { CONTROL, RACES, runRace } from './races.ts';
import { measureStaleness } from './staleness.ts';

export interface Examination {
  /** flock and fcntl. */
  kernelLocks: readonly LockEntry[];
  /** The others that may be recommended. */
  fileLocks: readonly LockEntry[];
  notify(message: string): void;
  signal: AbortSignal;
}

export const MIN_PROBERS = 4;
const CLOCK_READINGS = 5;
const WORTH_A_NOTICE_MS = 10_000;

async function describeHost(prober: Prober): Promise<HostFinding> {
  const bounds = { least: Number.NEGATIVE_INFINITY, most: Number.POSITIVE_INFINITY };
  for (let reading = 0; reading < CLOCK_READINGS; reading++) {
    const before = Date.now();
    const { value = Number.NaN } = await prober.probe({ call: 'clock' });
    bounds.least = Math.max(bounds.least, value - Date.now());
    bounds.most = Math.min(bounds.most, value - before);
  }
  const { name, identity } = prober.host;
  return { name, ...identity, clockAheadMs: Math.max(0, bounds.least) + Math.min(0, bounds.most) };
}

async function measureTimestamps(prober: Prober): Promise<TimestampFinding> {
  const { value, error } = await prober.probe({ call: 'stamps', path: 'stamps' });
  return { stepMs: value?.stepMs && round(value.stepMs, 6), aheadMs: value?.aheadMs, error };
}

/** Probers are dealt over the hosts in turn, so the first of them stand for one host each. */
async function runChecks(
  site: Site,
  probers: Prober[],
  { kernelLocks: locks, fileLocks, notify }: Examination,
): Promise<Findings> {
  const [first, second] = probers as [Prober, Prober];
  const kernelLocks: KernelLockFinding[] = [];
  for (const { name, module } of locks) {
    await site.makeDir(name);
    await pMap(probers, (prober) => prober.join(module, name), { concurrency: site.pace.cores + 1 });
    kernelLocks.push(await checkKernelLock(name, probers));
  }
  // The rest need a directory only, and get the last lock's.
  const hosts = await pMap(probers.slice(0, site.hosts.length), describeHost, { concurrency: 1 });
  const timestamps = await measureTimestamps(first);
  if (site.hosts.length > 1 && site.pace.slackMs > WORTH_A_NOTICE_MS) {
    notify(`Waiting for stale views to end, which may take ${formatDuration(site.pace.slackMs)}`);
  }
  const staleness = site.hosts.length > 1 ? await measureStaleness(first, second, site.pace.slackMs) : [];
  const barrier = new Barrier(site.pace.startMs);
  const races = await pMap(RACES, (race) => runRace(race, probers, barrier), { concurrency: 1 });
  const control = await runRace(CONTROL, probers, barrier);
  const unusableLocks: UnusableLockFinding[] = [];
  for (const lock of fileLocks) unusableLocks.push(...(await findUnusable(lock, site, probers.slice(0, hosts.length))));
  return {
    site: site.facts,
    hosts,
    racers: probers.length,
    kernelLocks,
    unusableLocks,
    races,
    control,
    timestamps,
    staleness,
  };
}

export async function examine(site: Site, examination: Examination): Promise<Findings> {
  const { hosts } = site;
  const { signal } = examination;
  signal.throwIfAborted();
  const count = Math.max(MIN_PROBERS, 2 * hosts.length);
  const probers = Array.from({ length: count }, (_, index) => new Prober(hosts[index % hosts.length] as Host, site));
  const killAll = (): Promise<unknown> => Promise.all(probers.map((prober) => prober.kill()));
  signal.addEventListener('abort', killAll);
  try {
    const findings = await runChecks(site, probers, examination);
    // On a full disk, every failure would be the disk's.
    await site.checkHealth?.();
    return findings;
  } catch (error) {
    throw site.failure ?? error;
  } finally {
    signal.removeEventListener('abort', killAll);
    await killAll();
  }
}
