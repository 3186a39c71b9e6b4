// Findings as headed lists for people.
import { formatDuration } from '../support/duration.ts';
import { oneLine } from '../support/errors.ts';
import type {
  Findings,
  HostFinding,
  KernelLockFinding,
  RaceFinding,
  StalenessFinding,
  TimestampFinding,
} from './findings.ts';

type Row = [name: string, value: string];

export interface Section {
  title: string;
  rows: Row[];
}

function describeOffset(aheadMs: number): string {
  return `${formatDuration(Math.abs(aheadMs))} ${aheadMs > 0 ? 'ahead' : 'behind'}`;
}

function hostRow({ name, machineId, clockAheadMs }: HostFinding): Row {
  return [name, `hashed machine id ${machineId}${clockAheadMs === 0 ? '' : `, clock ${describeOffset(clockAheadMs)}`}`];
}

function lockRow({ name, result, detail }: KernelLockFinding, hosts: number): Row {
  const meanings = {
    excludes: hosts > 1 ? 'works, and excludes across hosts' : 'works, and excludes on this host',
    'one-host': 'DOES NOT EXCLUDE across hosts',
    'no-exclusion': 'DOES NOT EXCLUDE',
    unsupported: 'unsupported',
    error: 'error',
  };
  return [name, detail ? `${meanings[result]}: ${detail}` : meanings[result]];
}

function raceRow({ name, rounds, oneWinner, severalWinners, errors }: RaceFinding): Row {
  const none = rounds - oneWinner - severalWinners;
  const parts = [`one winner in ${oneWinner} of ${rounds}`];
  if (severalWinners > 0) parts.push(`SEVERAL in ${severalWinners}`);
  if (none > 0) parts.push(`none in ${none}`);
  if (errors.length > 0) parts.push(`failed with ${errors.join(', ')}`);
  return [name, parts.join('; ')];
}

function timestampRow({ stepMs, error }: TimestampFinding): Row {
  if (error) return ['file times', `error: ${error}`];
  if (stepMs === undefined) return ['file times', 'did not move between writes'];
  const step = stepMs < 1 ? `${Math.ceil(stepMs * 1000)} µs` : formatDuration(stepMs);
  return ['file times', `move in steps of ${step} or less`];
}

function stalenessRow({ change, stale, staleMs, ended, error }: StalenessFinding): Row {
  if (error) return [change, `error: ${error}`];
  if (!stale) return [change, 'seen at once'];
  if (!ended) return [change, `still stale after ${formatDuration(staleMs)}`];
  return [change, staleMs > 0 ? `stale for ${formatDuration(staleMs)}` : 'stale at the first look'];
}

export function describeFindings(findings: Findings): Section[] {
  const { site, hosts, racers, kernelLocks, unusableLocks, races, control, timestamps, staleness } = findings;
  const [changer, looker] = hosts.map(({ name }) => name);
  const sections: Section[] = [
    {
      title: `Filesystem: ${site.fs}`,
      rows: [
        ['type', site.fsType],
        ['mount options', site.mountOptions || 'unknown'],
        ['kernel', site.kernel],
        timestampRow(timestamps),
        ...site.simulated.map((what): Row => ['note', what]),
      ],
    },
    { title: 'Hosts', rows: hosts.map(hostRow) },
    { title: "The kernel's locks", rows: kernelLocks.map((lock) => lockRow(lock, hosts.length)) },
    { title: 'Locks that do not run here', rows: unusableLocks.map((lock) => lockRow(lock, hosts.length)) },
    {
      title: `Races of ${racers} processes`,
      rows: [...races.map(raceRow), raceRow({ ...control, name: `${control.name} (known unsafe)` })],
    },
    { title: `What ${looker} sees when ${changer} makes a change`, rows: staleness.map(stalenessRow) },
  ];
  // Much of this text comes from other machines.
  return sections
    .filter(({ rows }) => rows.length > 0)
    .map(({ title, rows }) => ({ title, rows: rows.map(([name, value]): Row => [name, oneLine(value, 1000)]) }));
}
