// Notices the ways in which a traced program can learn or do something that the tracer does not hold.
import { constants, existsSync, statSync } from 'node:fs';
import { mayChange } from '../../calls/effects.ts';
import type { SightingKind } from '../../calls/sightings.ts';
import { readProc } from '../../support/process-tree.ts';
import type { Decoded } from './decode.ts';
import { MMAP } from './file-calls.ts';
import { peek } from './memory.ts';
import { isInstalled, isWithin, nameOf } from './paths.ts';
import { registers } from './registers.ts';
import type { Thread } from './tracer.ts';

export type Sight = (kind: SightingKind, what?: string) => void;

const [CONNECT, BIND] = [42, 49];
const NOTICED: Record<number, [SightingKind, string]> = {
  29: ['resource', 'System V shared memory'],
  64: ['resource', 'a System V semaphore'],
  68: ['resource', 'a System V message queue'],
  98: ['processor time', 'getrusage'],
  155: ['view', 'pivot_root'],
  161: ['view', 'chroot'],
  165: ['view', 'mount'],
  206: ['resource', "the kernel's asynchronous I/O"],
  240: ['resource', 'a POSIX message queue'],
  254: ['watcher', 'inotify'],
  286: ['clock', 'a timerfd'],
  301: ['watcher', 'fanotify'],
  308: ['view', 'setns'],
};
export const ESCAPE_CALLS = [CONNECT, BIND, ...Object.keys(NOTICED).map(Number)];

const [AF_UNIX, AF_NETLINK] = [1, 16];
/** The C library looks up users and writes logs through these. */
const HARMLESS_SOCKETS = /^\/(dev\/log$|(var\/)?run\/(nscd|systemd)\/)/;
const SPECIAL: [path: RegExp, kind?: SightingKind][] = [
  [/^\/proc\/(uptime|timer_list|driver\/rtc)$/, 'clock'],
  [/^\/proc\/stat$/, 'boot time'],
  [/^\/proc\/locks$/, 'resource'],
  [/^\/(proc|sys)\/|^\/dev\/(?!shm\/|mqueue\/)|\/__pycache__(\/|$)|^[^/]/],
];
const { O_CREAT, O_EXCL, O_TRUNC, O_APPEND } = constants;
const [MAP_SHARED, SET_ID_BITS] = [1, 0o6000];

function isOurHold(path: string): boolean {
  return /hold-\w{6}\/hold$/.test(path);
}

/** ps and pgrep read the uptime whether or not they are asked how old a process is. */
function showsNoAge(thread: Thread): boolean {
  return /^(ps|pgrep)$/.test(nameOf(thread)) && !/etime|older|\0-O/.test(readProc(thread.process.pid, 'cmdline'));
}

export class Escapes {
  private readonly folder: string;
  private readonly sight: Sight;
  /** What it has made outside the folder under a name that was not there. */
  private readonly temporary: string[] = [];

  constructor(folder: string, sight: Sight) {
    this.folder = folder;
    this.sight = sight;
  }

  isTemporary(path: string): boolean {
    return this.temporary.some((own) => isWithin(path, own));
  }

  /** For a call that names no file. */
  checkCall({ tid }: Thread): void {
    const number = registers.number();
    const noticed = NOTICED[number];
    if (noticed) this.sight(...noticed);
    if (number !== CONNECT && number !== BIND) return;
    const address = peek(tid, registers.word(1), Math.min(registers.int(2), 110));
    const path = address[0] === AF_UNIX ? (address.toString('utf8', 2).split('\0')[0] as string) : '';
    const leadsNowhere =
      number === CONNECT && path.startsWith('/') && !isWithin(path, this.folder) && !existsSync(path);
    if (address[0] !== AF_NETLINK && !leadsNowhere && !HARMLESS_SOCKETS.test(path)) this.sight('socket');
  }

  checkProgram(thread: Thread): void {
    const mode = statSync(`/proc/${thread.tid}/exe`, { throwIfNoEntry: false })?.mode ?? 0;
    if (mode & SET_ID_BITS) this.sight('setuid', nameOf(thread));
  }

  checkInside({ name, paths }: Decoded): void {
    const what = paths[0]?.slice(this.folder.length + 1);
    if (registers.number() === MMAP && registers.int(3) & MAP_SHARED) this.sight('mapping', what);
    else if (name === 'mknod') this.sight('resource', `the pipe or device ${what}`);
  }

  checkOutside(thread: Thread, { op, paths, fd, flags = 0 }: Decoded): void {
    // Its open has been looked at.
    if (fd !== undefined && op !== 'lock') return;
    const writes = mayChange({ op, creates: (flags & O_CREAT) !== 0 }) || (flags & 3) !== 0;
    const first = paths[0] as string;
    if (!writes && (isInstalled(first) || isOurHold(first))) return;
    if (first === '/proc/uptime' && showsNoAge(thread)) return;
    for (const path of paths) {
      if (isWithin(path, this.folder) || this.isTemporary(path)) continue;
      const special = SPECIAL.find(([pattern]) => pattern.test(path));
      if (special?.[1]) this.sight(special[1], path);
      // Finding or making the way to its folder.
      if (special || (writes ? op === 'mkdir' && existsSync(path) : isWithin(this.folder, path))) {
        continue;
      }
      const wantsNew = op === 'mkdir' || (flags & O_CREAT && flags & O_EXCL);
      const onlyWrites = flags & O_CREAT && !(flags & O_EXCL) && flags & (O_TRUNC | O_APPEND) && (flags & 3) === 1;
      // Nobody reads a log, and among installed files that could not be seen.
      const isLog = onlyWrites && !isInstalled(path);
      if (wantsNew && !existsSync(path)) this.temporary.push(path);
      if (op === 'lock') this.sight('locks outside', path);
      else
        this.sight(wantsNew ? 'creates outside' : isLog ? 'logs' : writes ? 'writes outside' : 'reads outside', path);
    }
  }
}
