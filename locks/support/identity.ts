// A name for one acquisition by one process, and the test of whether that process is dead. On Linux it is exact. On
// macOS it has only the pid to go by, so a dead process counts as alive until it is reaped, and while its pid is reused.
import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import type { HostIdentity } from './contract.ts';
import { unsupported } from './errors.ts';

interface Self {
  namespaces: string;
  startTime: string;
  /** False if there is no /proc, or it belongs to another pid namespace, where the same number is another process. */
  ownsProc: boolean;
}

/** The boot id of a host that could not say. */
const UNKNOWN_BOOT = 'unknown-boot';

let self: Self | undefined;
let made = 0;
/** This process's acquisitions that are still under way or held. */
const active = new Set<string>();

function readStat(pid: string): { state?: string; threads?: string; startTime?: string } {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' '); // the command's name may hold anything
  return { state: fields[0], threads: fields[17], startTime: fields[19] };
}

function describeSelf(): Self {
  // All of a Mac's processes share one range of pids.
  if (process.platform === 'darwin') return { namespaces: 'darwin', startTime: '', ownsProc: false };
  if (process.platform !== 'linux' || !existsSync('/proc/self/ns/pid')) {
    throw unsupported("this lock's death test needs macOS, or Linux with /proc");
  }
  const links = ['pid', 'time'].map((kind) => `/proc/self/ns/${kind}`).filter(existsSync);
  return {
    namespaces: links.map((link) => readlinkSync(link).replace(/\D/g, '')).join('-'),
    startTime: readStat('self').startTime ?? '',
    ownsProc: readlinkSync('/proc/self') === String(process.pid),
  };
}

/** Returns a name that is never used again: machine id, boot id, namespaces, pid, start time and a nonce. */
export function beginAcquisition(host: HostIdentity): string {
  self ??= describeSelf();
  const fields = [host.machineId, host.bootId, self.namespaces, process.pid, self.startTime];
  const name = [...fields, Math.random().toString(36).slice(2) + (made++).toString(36)]
    .map(encodeURIComponent)
    .join(',');
  active.add(name);
  return name;
}

export function endAcquisition(name: string): void {
  active.delete(name);
}

/** True only on proof that the named acquisition is over. Any doubt, errors included, means alive. */
export function isOver(name: string, host: HostIdentity): boolean {
  self ??= describeSelf();
  const [machineId, bootId, namespaces, pid, startTime, nonce] = name.split(',');
  if (!pid || !nonce || machineId !== encodeURIComponent(host.machineId)) return false;
  if (bootId !== encodeURIComponent(host.bootId)) return bootId !== UNKNOWN_BOOT && host.bootId !== UNKNOWN_BOOT;
  if (namespaces !== self.namespaces) return false;
  if (pid === String(process.pid) && startTime === self.startTime) return !active.has(name);
  try {
    process.kill(Number(pid), 0); // not /proc, which may hide other users' processes
    if (!self.ownsProc) return false;
    const stat = readStat(pid);
    return stat.startTime !== startTime || (stat.state === 'Z' && stat.threads === '1');
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    return code === 'ESRCH' && syscall === 'kill';
  }
}
