// What can be read off the machine that this process runs on.
import { spawnSync } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { readFileSync, type StatsFs } from 'node:fs';
import { freemem, hostname, totalmem } from 'node:os';
import type { HostIdentity } from '../../locks/support/contract.ts';
import { parseMachineId } from '../support/machine-id.ts';

function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch {
    return '';
  }
}

function readOutput(program: string, args: string[]): string {
  return spawnSync(program, args, { encoding: 'utf8', timeout: 10_000 }).stdout?.trim() ?? '';
}

/** Where a machine's ids come from. Each gives empty text if it fails. */
export interface IdentitySources {
  platform: NodeJS.Platform;
  readText(path: string): string;
  readOutput(program: string, args: string[]): string;
  hostname(): string;
}

function readRawIds({ platform, readText, readOutput }: IdentitySources): HostIdentity {
  if (platform === 'darwin') {
    const device = readOutput('/usr/sbin/ioreg', ['-rd1', '-c', 'IOPlatformExpertDevice']);
    return {
      machineId: /"IOPlatformUUID" = "([^"]+)"/.exec(device)?.[1] ?? '',
      // Not the boot time, which moves when the clock is set, and would make a live holder look dead.
      bootId: readOutput('/usr/sbin/sysctl', ['-n', 'kern.bootsessionuuid']),
    };
  }
  return {
    machineId: parseMachineId(readText('/etc/machine-id')),
    bootId: readText('/proc/sys/kernel/random/boot_id'),
  };
}

/** Tells hosts apart as well as the id does, without giving the id away. */
export function hashMachineId(id: string): string {
  return createHmac('sha256', 'lockrace machine id').update(id).digest('hex').slice(0, 32);
}

/** Where no machine id is found, as in many containers and on Windows, the host name stands in for it. */
export function readIdentity(
  sources: IdentitySources = { platform: process.platform, readText, readOutput, hostname },
): HostIdentity {
  const { machineId, bootId } = readRawIds(sources);
  return { machineId: hashMachineId(machineId || sources.hostname()), bootId: bootId || 'unknown-boot' };
}

/** The mount that holds `path`, which must have no symbolic link in it. */
export function describeMount(path: string): { fsType: string; mountOptions: string } {
  let best = { point: '', fsType: 'unknown', mountOptions: '' };
  for (const line of readText('/proc/self/mounts').split('\n')) {
    const [, escaped = '', fsType = '', mountOptions = ''] = line.split(' ');
    const point = escaped.replace(/\\(\d{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
    const holdsPath = point === '/' || path === point || (point !== '' && path.startsWith(`${point}/`));
    if (holdsPath && point.length >= best.point.length) best = { point, fsType, mountOptions };
  }
  return { fsType: best.fsType, mountOptions: best.mountOptions };
}

/** A thirty-second of Linux's smallest default range. */
const FEW_PIDS = 1024;

/** Linux gives out pids in a cycle, and says which was the last. Elsewhere it is NaN. */
export function readLastPid(read: (path: string) => string = readText): number {
  return Number(read('/proc/loadavg').split(' ')[4]);
}

/** False where the last pid is not known. */
export function isJustFreed(pid: number, read: (path: string) => string = readText): boolean {
  const since = readLastPid(read) - pid;
  const isCycleLong = Number(read('/proc/sys/kernel/pid_max')) >= 32 * FEW_PIDS;
  return since >= 0 && since < FEW_PIDS && isCycleLong && read(`/proc/${pid}/stat`) === '';
}

export function isFull({ blocks, bavail, files, ffree }: StatsFs): boolean {
  return (blocks > 0 && bavail === 0) || (files > 0 && ffree === 0);
}

/** A warm worker's share of memory, with room to spare. */
export const WORKER_BYTES = 12 * 2 ** 20;

export function availableBytes(): number {
  // Elsewhere "free" leaves out caches that would be given up at once.
  const free = process.platform === 'linux' ? freemem() : totalmem() / 2;
  return Math.min(free, process.constrainedMemory() || free);
}
