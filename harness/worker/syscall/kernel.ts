// The system calls that a tracer needs and Node does not expose. Importing this throws without koffi or glibc.
import { constants } from 'node:os';
// biome-ignore lint/style/noRestrictedImports: only a worker that traces a program loads this, as part of its lock.
import koffi from 'koffi';

if (process.platform !== 'linux' || process.arch !== 'x64') throw new Error('these are the calls of Linux on x86-64');

export const libc: ReturnType<typeof koffi.load> = koffi.load('libc.so.6');

type Native = (...args: unknown[]) => number;

const rawSyscall: Native = libc.func('long syscall(long, long, long, long, long, long, long)');
const addressOf: Native = libc.func('long memset(void *, int, size_t)');

/** Numbers of x86-64. */
export const NR = {
  close: 3,
  mmap: 9,
  ioctl: 16,
  dup2: 33,
  pause: 34,
  nanosleep: 35,
  clone: 56,
  execve: 59,
  wait4: 61,
  kill: 62,
  chdir: 80,
  ptrace: 101,
  setpgid: 109,
  personality: 135,
  prctl: 157,
  archPrctl: 158,
  gettid: 186,
  setAffinity: 203,
  getAffinity: 204,
  timerCreate: 222,
  timerSet: 223,
  tgkill: 234,
  pipe2: 293,
  readMemory: 310,
  writeMemory: 311,
  kcmp: 312,
  seccomp: 317,
} as const;

export const PTRACE = {
  cont: 7,
  getRegs: 12,
  setRegs: 13,
  syscall: 24,
  getEventMessage: 0x4201,
  getSignalInfo: 0x4202,
  setSignalInfo: 0x4203,
  seize: 0x4206,
  interrupt: 0x4207,
  listen: 0x4208,
} as const;

/** __WALL and __WNOTHREAD. */
const WAIT_FOR_ALL = 0x6000_0000;
const WNOHANG = 1;
const ERRNO_NAMES = new Map(
  Object.entries(constants.errno)
    .reverse()
    .map(([name, number]) => [number, name]),
);

export function nameErrno(number: number): string {
  return ERRNO_NAMES.get(number) ?? `errno ${number}`;
}

/** A failure is minus its errno, as the kernel gives it. */
export function syscall(number: number, a = 0, b = 0, c = 0, d = 0, e = 0, f = 0): number {
  const result = rawSyscall(number, a, b, c, d, e, f);
  return result === -1 ? -koffi.errno() : result;
}

export function ptrace(request: number, tid: number, data = 0): number {
  return syscall(NR.ptrace, request, tid, 0, data);
}

/** Memory outside V8's heap, so that it never moves. */
export type Pinned = Buffer & { address: number };

export function pin(bytes: number): Pinned {
  const buffer = Buffer.from(new ArrayBuffer(Math.max(bytes, 128)));
  return Object.assign(buffer, { address: Number(addressOf(buffer, 0, 0)) });
}

/** Exact up to 2^53, which addresses and times stay below. */
export function readWord(bytes: Buffer, offset: number): number {
  return bytes.readUInt32LE(offset) + bytes.readInt32LE(offset + 4) * 2 ** 32;
}

export function writeWord(bytes: Buffer, offset: number, value: number): void {
  const high = Math.floor(value / 2 ** 32);
  bytes.writeUInt32LE(value - high * 2 ** 32, offset);
  bytes.writeInt32LE(high, offset + 4);
}

export function words(...values: number[]): Buffer {
  const bytes = Buffer.allocUnsafe(8 * values.length);
  for (const [index, value] of values.entries()) writeWord(bytes, 8 * index, value);
  return bytes;
}

/** Something that the tracer cannot see or do. The verdict is `unsupported`. */
export class OutOfReach extends Error {
  readonly code = 'ELOCKUNSUPPORTED';
}

const waited = pin(4);

export type Blocking = boolean | 'until a signal';

/** The thread that has something to report; 0 if none has, and less if there is none. Then see `lastStatus`. */
export function wait(tid: number, blocks: Blocking): number {
  for (;;) {
    const result = syscall(NR.wait4, tid, waited.address, WAIT_FOR_ALL | (blocks ? 0 : WNOHANG));
    if (result !== -constants.errno.EINTR) return result;
    if (blocks === 'until a signal') return 0;
  }
}

export function lastStatus(): number {
  return waited.readInt32LE(0);
}
