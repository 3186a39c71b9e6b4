// From findings to warnings and a recommendation. Pure. A check that failed or erred never counts in a lock's favour.
import { isLocalType } from '../hosts/cache-time.ts';
import { formatDuration } from '../support/duration.ts';
import type { Findings, HostFinding, RaceFinding } from './findings.ts';

export interface Advice {
  warnings: string[];
  /** One of lockrace's locks. Absent if none will do. */
  lock?: string;
  recommendation: string;
}

/** What may be recommended where the kernel's locks will not do. */
export const FILE_LOCKS = ['mkdir', 'lease-fenced', 'o-excl'];

const NOTABLE_SKEW_MS = 500;
const NOTABLE_STEP_MS = 1000;

export function isAtomic({ rounds, oneWinner, errors }: RaceFinding): boolean {
  return oneWinner === rounds && errors.length === 0;
}

/** The groups of two or more hosts with one machine id. */
function findClones(hosts: readonly HostFinding[]): HostFinding[][] {
  const ids = [...new Set(hosts.map(({ machineId }) => machineId))];
  return ids.map((id) => hosts.filter(({ machineId }) => machineId === id)).filter((group) => group.length > 1);
}

function skewMs(hosts: readonly HostFinding[]): number {
  const offsets = hosts.map(({ clockAheadMs }) => clockAheadMs);
  return Math.max(...offsets) - Math.min(...offsets);
}

function warnOfClones(group: HostFinding[]): string {
  const names = new Intl.ListFormat('en').format(group.map(({ name }) => name));
  const oneKernel = new Set(group.map(({ bootId }) => bootId)).size === 1;
  const meaning = oneKernel
    ? 'They share a boot id too, so they are one machine or containers on it. Examine separate machines as well.'
    : "A lock that tells hosts apart by it takes the other's live holder for dead, and has two leaders. " +
      'Give each its own /etc/machine-id.';
  return `${names} share the machine id whose hash is ${group[0]?.machineId}. ${meaning}`;
}

function findWarnings({ site, hosts, timestamps, staleness, control }: Findings): string[] {
  const warnings = findClones(hosts).map(warnOfClones);
  if (hosts.length === 1 && !isLocalType(site.fsType)) {
    warnings.push(
      `Only one host was examined. If others share this filesystem (${site.fsType}), a lock may exclude here and not between them: examine them together with --ssh.`,
    );
  }
  if (skewMs(hosts) > NOTABLE_SKEW_MS) {
    warnings.push(
      `The hosts' clocks differ by ${formatDuration(skewMs(hosts))} or more. A lease can be taken over that much too early.`,
    );
  }
  const { stepMs = Number.POSITIVE_INFINITY, aheadMs = 0, error } = timestamps;
  const fileSkewMs = Math.abs(aheadMs);
  if (fileSkewMs > NOTABLE_SKEW_MS) {
    warnings.push(
      `File times are ${formatDuration(fileSkewMs)} ${aheadMs > 0 ? 'ahead of' : 'behind'} the clock of ${hosts[0]?.name}, so a lock file's age misleads by that much.`,
    );
  }
  if (!error && stepMs >= NOTABLE_STEP_MS)
    warnings.push("File times are coarse, so a lock file's age says little about a short lease.");
  const stale = staleness.filter((one) => one.stale);
  if (stale.length > 0) {
    const longest = formatDuration(Math.max(...stale.map(({ staleMs }) => staleMs)));
    warnings.push(
      `One host saw another's old state for at least ${longest} after a change. Never decide by looking, and expect a failover to take that much longer.`,
    );
  }
  if (control.severalWinners === 0) {
    warnings.push(
      'Even stat-then-create never had two winners, so the racers may not have met, and one winner says little.',
    );
  }
  return warnings;
}

function recommend({ hosts, kernelLocks, unusableLocks, races }: Findings): Omit<Advice, 'warnings'> {
  const runs = (name: string): boolean => !unusableLocks.some((lock) => lock.name === name);
  const atomic = (name: string): boolean => races.some((race) => race.name === name && isAtomic(race));
  const lock = kernelLocks.find(({ result }) => result === 'excludes')?.name;
  if (lock) {
    const where = hosts.length > 1 ? 'on every host' : 'on this host';
    const care =
      lock === 'fcntl' ? ' Open the lock file only once: closing any descriptor of it releases the lock.' : '';
    return {
      lock,
      recommendation: `Use ${lock}. It kept out every other process ${where}, and the kernel releases it when its holder dies.${care}`,
    };
  }
  const not = 'Do not rely on flock or fcntl here.';
  const canSwap = atomic('mkdir') && atomic('rename');
  if (canSwap && runs('mkdir') && findClones(hosts).length === 0) {
    const takeover = runs('lease-fenced')
      ? '; if another host must take over, use lease-fenced and have the resource check its tokens'
      : '';
    return {
      lock: 'mkdir',
      recommendation: `${not} Use the mkdir lock: mkdir and rename had one winner every time, and it needs no clock. A dead holder's lock waits for its own host${takeover}.`,
    };
  }
  if (canSwap && runs('lease-fenced')) {
    const why = runs('mkdir') ? 'is unsafe until the machine ids differ' : 'does not run here';
    const clocks = skewMs(hosts) > NOTABLE_SKEW_MS ? ' Set the clocks right first.' : '';
    return {
      lock: 'lease-fenced',
      recommendation: `${not} The mkdir lock ${why}. Use lease-fenced, and have the resource check its tokens.${clocks}`,
    };
  }
  if (atomic('O_EXCL') && runs('o-excl')) {
    return {
      lock: 'o-excl',
      recommendation: `${not} Use o-excl: creating a file with O_EXCL had one winner every time. After a holder crashes, somebody must remove its file.`,
    };
  }
  return {
    recommendation:
      "None of lockrace's file locks was shown to be safe here. Keep the lock in a store such as PostgreSQL or etcd.",
  };
}

export function advise(findings: Findings): Advice {
  return { warnings: findWarnings(findings), ...recommend(findings) };
}
