// The kernel's own locks, which Node does not expose, through koffi. Linux and macOS.
import { closeSync, openSync } from 'node:fs';
import { constants } from 'node:os';
import type { Context, Hold } from './contract.ts';
import { unsupported } from './errors.ts';

/** Each returns 0, or the errno. */
export interface Libc {
  flock(fd: number, operation: number): number;
  fcntl(fd: number, command: number, argument: Buffer): number;
}

/** The kernel's internal "not supported", which NFS lets out and libc cannot name. */
const ENOTSUPP = 524;
const { EACCES, EAGAIN, ENOLCK, ENOSYS, ENOTSUP, EOPNOTSUPP } = constants.errno;
const LIBRARIES: Record<string, string> = { linux: 'libc.so.6', darwin: '/usr/lib/libSystem.B.dylib' };

let loaded: Libc | undefined;

async function loadLibc(): Promise<Libc> {
  const file = LIBRARIES[process.platform];
  if (!file || !process.arch.endsWith('64')) throw unsupported('this lock needs 64-bit Linux or macOS');
  const { default: koffi } = await import('koffi').catch((error: Error) => {
    throw unsupported(`koffi did not load (npm install koffi): ${error.message}`);
  });
  const library = koffi.load(file);
  const flock = library.func('int flock(int, int)');
  const fcntl = library.func('int fcntl(int, int, ...)');
  return {
    flock: (fd: number, operation: number): number => (flock(fd, operation) === 0 ? 0 : koffi.errno()),
    fcntl: (fd: number, command: number, argument: Buffer): number =>
      fcntl(fd, command, 'void *', argument) === 0 ? 0 : koffi.errno(),
  };
}

function failure(call: string, errno: number): Error {
  const named = [...Object.entries({ ENOTSUPP, EOPNOTSUPP }), ...Object.entries(constants.errno)].find(
    ([, number]) => number === errno,
  );
  const message = `${call} failed with ${named?.[0] ?? 'an unknown error'} (errno ${errno})`;
  // ENOTSUP and EOPNOTSUPP are one number on Linux, and two on macOS.
  if ([ENOTSUPP, ENOTSUP, EOPNOTSUPP, ENOLCK, ENOSYS].includes(errno)) return unsupported(message);
  return Object.assign(new Error(message), { code: named?.[0] });
}

/** Opens the lock file and tries `lock` on it. Closing the file releases, and so does dying. */
export async function lockOpenFile(
  context: Context,
  name: string,
  lock: (libc: Libc, fd: number) => number,
): Promise<Hold | null> {
  const libc = (loaded ??= await loadLibc());
  const fd = openSync(context.path, 'a');
  try {
    context.step(name, () => {
      const errno = lock(libc, fd);
      if (errno !== 0) throw Object.assign(failure(name, errno), { errno });
    });
    return { release: (): void => closeSync(fd) };
  } catch (error) {
    closeSync(fd);
    const { errno } = error as NodeJS.ErrnoException;
    if (errno === EAGAIN || (errno === EACCES && name === 'fcntl')) return null;
    throw error;
  }
}
