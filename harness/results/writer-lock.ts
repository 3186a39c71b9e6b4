// One writer for a run's folder. The lock is the kernel's, so it dies with its holder, even in another container.
import { closeSync, constants as flags, openSync } from 'node:fs';
import { constants } from 'node:os';
import { codeOf } from '../support/errors.ts';
import { loadLibc } from '../support/libc.ts';

/** `unavailable`: this filesystem or platform has no such lock. */
export type Claim = { release(): void } | 'taken' | 'unavailable';

const LOCK_EX = 2;
const LOCK_NB = 4;
/** libuv's flags on Windows: share the file with nobody, and delete it when it is closed. */
const UV_FS_O_EXLOCK = 0x1000_0000;
const UV_FS_O_TEMPORARY = 0x40;

/** Such a lock keeps readers out too, so it gets a file of its own. */
function claimOnWindows(path: string): Claim {
  try {
    const fd = openSync(`${path}.writing`, flags.O_CREAT | flags.O_WRONLY | UV_FS_O_EXLOCK | UV_FS_O_TEMPORARY);
    return { release: (): void => closeSync(fd) };
  } catch (error) {
    return codeOf(error) === 'EBUSY' ? 'taken' : 'unavailable';
  }
}

/** `fd` is open for writing on `path`, a file that is never replaced. Close it after `release`. */
export function claimFile(path: string, fd: number): Claim {
  if (process.platform === 'win32') return claimOnWindows(path);
  try {
    const libc = loadLibc();
    const flock = libc.bind('int flock(int, int)');
    if (flock(fd, LOCK_EX | LOCK_NB) === 0) return { release: (): void => {} };
    return libc.errno() === constants.errno.EWOULDBLOCK ? 'taken' : 'unavailable';
  } catch {
    return 'unavailable';
  }
}
