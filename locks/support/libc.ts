// The kernel's own locks, which Node does not expose, through koffi. Linux and macOS.
import { constants } from 'node:os';
import { unsupported } from './errors.ts';

/** Each fails as a call of node:fs does, with an error whose `code` names the errno. */
export interface Libc {
  flock(fd: number, operation: number): void;
  fcntl(fd: number, command: number, argument: Buffer): void;
}

/** The kernel's internal "not supported", which NFS lets out and libc cannot name. */
const ENOTSUPP = 524;
const { ENOLCK, ENOSYS, ENOTSUP, EOPNOTSUPP } = constants.errno;
const LIBRARIES: Record<string, string> = { linux: 'libc.so.6', darwin: '/usr/lib/libSystem.B.dylib' };

let loaded: Promise<Libc> | undefined;

async function bind(): Promise<Libc> {
  const file = LIBRARIES[process.platform];
  if (!file || !process.arch.endsWith('64')) throw unsupported('this lock needs 64-bit Linux or macOS');
  const { default: koffi } = await import('koffi').catch((error: Error) => {
    throw unsupported(`koffi did not load (npm install koffi): ${error.message}`);
  });
  const library = koffi.load(file);
  const flock = library.func('int flock(int, int)');
  const fcntl = library.func('int fcntl(int, int, ...)');
  const check = (call: string, result: number): void => {
    if (result !== 0) throw failure(call, koffi.errno());
  };
  return {
    flock: (fd: number, operation: number): void => check('flock', flock(fd, operation)),
    fcntl: (fd: number, command: number, argument: Buffer): void =>
      check('fcntl', fcntl(fd, command, 'void *', argument)),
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

export function loadLibc(): Promise<Libc> {
  return (loaded ??= bind());
}
