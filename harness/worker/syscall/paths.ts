// What a thread's paths and descriptors stand for, as the kernel would resolve them.
import { lstatSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { readProc } from '../../support/process-tree.ts';
import type { Thread } from './tracer.ts';

export const AT_FDCWD = -100;
const MAX_LINKS = 40;
/** Nearly all of a program's start is in these, and no link there leads to a folder that was only just made. */
const SYSTEM = /^\/(usr|lib|lib64|bin|sbin|etc|sys)\//;
const OWN = /^\/(proc\/(self|thread-self)|dev(?=\/fd\b))(?=\/|$)/;
const STANDARD = ['/dev/stdin', '/dev/stdout', '/dev/stderr'];

const SEARCHED_FOR_PROGRAMS = new Set(process.env.PATH?.split(':').filter((folder) => folder.startsWith('/')));

function isSystemPath(path: string): boolean {
  return SYSTEM.test(path);
}

/** A program that makes a link in a folder of PATH is noticed for that, so each answer is kept. */
const linksOnPath = new Map<string, boolean>();

/** The system's own files, and what lies directly in a folder of PATH and is no link. Reading them tells nothing of a rival. */
export function isInstalled(path: string): boolean {
  if (isSystemPath(path)) return true;
  if (!SEARCHED_FOR_PROGRAMS.has(path.slice(0, path.lastIndexOf('/')))) return false;
  if (!linksOnPath.has(path)) linksOnPath.set(path, isLink(path));
  return !linksOnPath.get(path);
}

/** Whether its spelling says where a path leads, as far as the trial's `folder` is concerned. */
export function isPlain(spelt: string, folder: string): boolean {
  return !spelt.includes('..') && !isSystemPath(folder);
}

export function isWithin(path: string, folder: string): boolean {
  return path.startsWith(folder) && (path.length === folder.length || path[folder.length] === '/');
}

export function isBelow(path: string, folder: string): boolean {
  return path.length > folder.length && isWithin(path, folder);
}

function lookAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function isFolder(path: string): boolean {
  return lookAt(path)?.isDirectory() === true;
}

export type Detour = 'climb' | 'relative path';

/** `given` is a path as the program has it, `spelt` the same made absolute, and `resolved` where it leads just now. */
export function findDetour(given: string, spelt: string, resolved: string, folder: string): Detour | undefined {
  const climb = spelt.search(/\/\.\.(\/|$)/);
  if (climb >= 0 && isBelow(join(spelt.slice(0, climb)), folder)) return 'climb';
  const isAbsolute = given.startsWith('/');
  // Of absolute paths, only the kernel's links start from an open or a working folder.
  if (isAbsolute && !spelt.startsWith('/proc/')) return undefined;
  const start = isAbsolute ? resolved : spelt.slice(0, -given.length - 1);
  return isBelow(start, folder) ? 'relative path' : undefined;
}

export function readLink(path: string): string {
  try {
    return readlinkSync(path).replace(/ \(deleted\)$/, '');
  } catch {
    return '';
  }
}

/** Where it is now. For a pipe or a socket that is no path. */
export function pathOfDescriptor(tid: number, fd: number): string {
  return readLink(fd === AT_FDCWD ? `/proc/${tid}/cwd` : `/proc/${tid}/fd/${fd}`);
}

export function nameOf({ process }: Thread): string {
  return (process.name ??= readProc(process.pid, 'comm').trim());
}

function isLink(path: string): boolean {
  return lookAt(path)?.isSymbolicLink() === true;
}

/** As much of it as exists has its links followed. */
function resolveFolder(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path === '/' ? path : join(resolveFolder(dirname(path)), basename(path));
  }
}

/** Absolute, with no link followed yet. `fd` is the folder that a relative path starts from. */
export function spell({ tid, process }: Thread, fd: number, given: string): string {
  if (!given.startsWith('/')) return given === '' ? pathOfDescriptor(tid, fd) : `${pathOfDescriptor(tid, fd)}/${given}`;
  const standard = STANDARD.indexOf(given);
  return standard >= 0 ? `/proc/${process.pid}/fd/${standard}` : given.replace(OWN, `/proc/${process.pid}`);
}

/** `folder` is the trial's, whose own path has no links. `follows`: a link at the very end is followed too. */
export function resolvePath(spelt: string, follows: boolean, folder: string): string {
  if (!spelt.startsWith('/') || (isSystemPath(spelt) && isPlain(spelt, folder))) return spelt;
  let path = spelt;
  for (let links = 0; links < MAX_LINKS; links++) {
    const parent = dirname(path);
    const resolved = join(parent === folder ? parent : resolveFolder(parent), basename(path));
    const target = (follows || path.endsWith('/')) && isLink(resolved) ? readLink(resolved) : '';
    if (target === '' || /^\w+:/.test(target)) return resolved;
    path = target.startsWith('/') ? target : `${dirname(resolved)}/${target}`;
  }
  return path;
}
