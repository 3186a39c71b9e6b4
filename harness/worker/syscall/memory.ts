// Reads and writes the memory of a traced thread.
import { closeSync, openSync, readSync, writeSync } from 'node:fs';
import { constants } from 'node:os';
import { codeOf } from '../../support/errors.ts';
import { NR, OutOfReach, pin, syscall, writeWord } from './kernel.ts';

const PAGE = 4096;
const SHORT_TEXT = 256;
/** Buffer's own leaves V8 for each search. */
const { indexOf } = Uint8Array.prototype;
const vectors = pin(32);
const window = pin(16 * PAGE);
writeWord(vectors, 0, window.address);

/** Some containers allow ptrace, and not the calls that copy memory. */
let mayCopy = true;

function copyThroughProc(writes: boolean, tid: number, address: number, length: number): number {
  let fd: number | undefined;
  try {
    fd = openSync(`/proc/${tid}/mem`, writes ? 'r+' : 'r');
    return writes ? writeSync(fd, window, 0, length, address) : readSync(fd, window, 0, length, address);
  } catch (error) {
    if (codeOf(error) !== 'EACCES' && codeOf(error) !== 'EPERM') return 0;
    throw new OutOfReach("the tracer may not read a program's memory, as when it is not dumpable; explore it as root");
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

function transfer(number: number, tid: number, address: number, length: number): number {
  if (!mayCopy) return copyThroughProc(number === NR.writeMemory, tid, address, length);
  writeWord(vectors, 8, length);
  writeWord(vectors, 16, address);
  writeWord(vectors, 24, length);
  const count = syscall(number, tid, vectors.address, 1, vectors.address + 16, 1);
  mayCopy = count !== -constants.errno.EPERM && count !== -constants.errno.ENOSYS;
  return mayCopy ? Math.max(0, count) : transfer(number, tid, address, length);
}

/** Valid until the next access. It is shorter where the memory ends. */
export function peek(tid: number, address: number, length: number): Buffer {
  return window.subarray(0, transfer(NR.readMemory, tid, address, Math.min(length, window.length)));
}

export function poke(tid: number, address: number, bytes: Buffer): void {
  for (let done = 0; done < bytes.length; done += window.length) {
    transfer(NR.writeMemory, tid, address + done, bytes.copy(window, 0, done));
  }
}

/** Empty if the address is bad, for which the call itself will fail. */
export function peekText(tid: number, address: number): string {
  for (let length = SHORT_TEXT; address !== 0 && length <= PAGE; length *= PAGE / SHORT_TEXT) {
    const count = transfer(NR.readMemory, tid, address, length);
    const end = indexOf.call(window, 0);
    if (end >= 0 && end < count) return window.toString('utf8', 0, end);
  }
  return '';
}
