// The limits on processes and open files that bind this process, and how much of each is in use. Only Linux says.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import type { Resource } from '../support/limit-errors.ts';

export interface Limit {
  resource: Resource;
  max: number;
  /** What sets it, if not `ulimit`. */
  setting?: string;
  /** Cheap, and never below `used`. */
  usedAtMost(): number;
  used(): number;
}

/** A process, as the kernel counts it: each of its threads is a task. */
export interface Tasks {
  uid: number;
  group: number;
  threads: number;
}

/** Far more than a runner has open, so that under a higher limit nothing need be counted. */
const FILES_AT_MOST = 4096;

function readText(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EMFILE') throw error;
    return '';
  }
}

/** NaN if the field is missing or `unlimited`. */
function readField(text: string, name: string): number {
  return Number(RegExp(`^${name}\\s+(\\d+)`, 'm').exec(text)?.[1]);
}

export function listTasks(): Tasks[] {
  return readdirSync('/proc').flatMap((pid) => {
    const status = /^\d+$/.test(pid) && readText(`/proc/${pid}/status`);
    if (!status) return [];
    return {
      uid: readField(status, 'Uid:'),
      group: readField(status, 'NSpgid:'),
      threads: readField(status, 'Threads:'),
    };
  });
}

/** A container's or a service's limit, and those of the groups above it. */
export function readGroupLimits(read: (path: string) => string = readText): Limit[] {
  const names = /^0::(.*)$/m.exec(read('/proc/self/cgroup'))?.[1]?.split('/').filter(Boolean) ?? [];
  return Array.from({ length: names.length + 1 }, (_, depth): Limit => {
    const folder = posix.join('/sys/fs/cgroup', ...names.slice(0, depth));
    const used = (): number => Number(read(`${folder}/pids.current`));
    const max = Number.parseInt(read(`${folder}/pids.max`), 10);
    return { resource: 'processes', max, setting: "the cgroup's pids.max", used, usedAtMost: used };
  }).filter(({ max }) => max > 0);
}

export function readLimits(): Limit[] {
  const text = readText('/proc/self/limits');
  if (text === '') return [];
  const uid = process.getuid?.();
  const files: Limit = {
    resource: 'files',
    max: readField(text, 'Max open files'),
    usedAtMost: (): number => FILES_AT_MOST,
    used: (): number => readdirSync('/proc/self/fd').length,
  };
  const processes: Limit = {
    resource: 'processes',
    // It does not bind root.
    max: uid === 0 ? Number.NaN : readField(text, 'Max processes'),
    usedAtMost: (): number => Number(/\/(\d+)/.exec(readText('/proc/loadavg'))?.[1]) || Number.POSITIVE_INFINITY,
    used: (): number => listTasks().reduce((sum, one) => sum + (one.uid === uid ? one.threads : 0), 0),
  };
  return [files, processes, ...readGroupLimits()].filter(({ max }) => max > 0);
}
