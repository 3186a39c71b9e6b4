// What can be read off the machine that this process runs on.
import { createHash } from 'node:crypto';
import { readFileSync, type StatsFs } from 'node:fs';
import { freemem, hostname, totalmem } from 'node:os';
import type { HostIdentity } from '../../locks/support/contract.ts';

function readText(path: string): string {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch {
    return '';
  }
}

/** Containers often have no machine id. The host name then stands in for it. */
export function readIdentity(): HostIdentity {
  const machineId = readText('/etc/machine-id') || createHash('sha256').update(hostname()).digest('hex').slice(0, 32);
  return { machineId, bootId: readText('/proc/sys/kernel/random/boot_id') || 'unknown-boot' };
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
