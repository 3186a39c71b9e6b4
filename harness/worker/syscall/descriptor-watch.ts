// A process's reads and closes stop only from its first open of a file of the lock's, which spares its start most stops.
import { constants } from 'node:fs';
import type { Decoded } from './decode.ts';
import { DESCRIPTOR_TRAPS } from './file-calls.ts';
import { compileFilter } from './filter.ts';
import { NR, nameErrno, OutOfReach, words } from './kernel.ts';
import { peek, poke } from './memory.ts';
import { isWithin } from './paths.ts';
import { registers } from './registers.ts';
import type { Thread, Tracer } from './tracer.ts';

const FILTER = compileFilter(DESCRIPTOR_TRAPS);
const [SET_MODE_FILTER, FOR_ALL_THREADS] = [1, 1];
const RED_ZONE_BYTES = 128;
const MAKES_NEW = constants.O_CREAT | constants.O_EXCL;

/** One in the folder, or a temporary one, which may be made to tell the time. */
export function opensLocksOwn({ op, paths, flags = 0 }: Decoded, folder: string): boolean {
  return op === 'open' && (isWithin(paths[0] as string, folder) || (flags & MAKES_NEW) === MAKES_NEW);
}

/** The thread's registers must be loaded. In place of its call it adds a filter, and then it makes that call again. */
export function watchDescriptors(tracer: Tracer, thread: Thread): void {
  const { tid, process } = thread;
  const original = registers.save();
  const address = registers.stack() - RED_ZONE_BYTES - FILTER.length - 16;
  const program = Buffer.concat([words(FILTER.length / 8, address + 16), FILTER]);
  const covered = Buffer.from(peek(tid, address, program.length));
  poke(tid, address, program);
  registers.setNumber(NR.seccomp);
  for (const [index, value] of [SET_MODE_FILTER, FOR_ALL_THREADS, address].entries()) registers.setWord(index, value);
  registers.store(tid);
  thread.onReturn = (result: number): void => {
    if (result !== 0) throw new OutOfReach(`the tracer could not add its filter to a program (${nameErrno(-result)})`);
    process.watchesDescriptors = true;
    poke(tid, address, covered);
    registers.restore(original);
    registers.callAgain(registers.number());
    registers.store(tid);
  };
  tracer.resume(thread);
}
