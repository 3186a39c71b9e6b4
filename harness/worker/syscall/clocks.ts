// A traced program's clocks and file times, which the tracer answers for.
import type { Sight } from './escapes.ts';
import { STATX } from './file-calls.ts';
import { readWord, words, writeWord } from './kernel.ts';
import { peek, poke } from './memory.ts';
import { registers } from './registers.ts';
import type { Thread, Tracer } from './tracer.ts';

export interface ProgramClock {
  readonly start: { wallMs: number; monotonicMs: number };
  /** Since `start`, as a reading by the program. */
  elapsed(): number;
  /** The same, for setting a timer. */
  timerTime(hasRivals?: boolean): number;
  advanceTo(ms: number): void;
  /** What the program is to see of a file time. Without it, file times are left alone. */
  readFileTime?(realMs: number): number;
}

const [GETTIMEOFDAY, SYSINFO, TIMES, TIME, CLOCK_GETTIME] = [96, 99, 100, 201, 228];
export const CLOCK_CALLS = [GETTIMEOFDAY, SYSINFO, TIMES, TIME, CLOCK_GETTIME];
const TICK_MS = 10;
const WALL_CLOCKS = [0, 5, 8, 11];
const [AT_IGNORE, AT_SYSINFO_EHDR] = [1, 33];
/** Less than lies between two readings. */
const NOISE_MS = 0.009;
const STAT_TIMES = [72, 88, 104];
const STATX_TIMES = [64, 80, 96, 112];

/** Its first reading. Undefined for a clock of processor time, which is left to the kernel. */
export function originOf(clockId: number, { start }: ProgramClock): number | undefined {
  if (clockId < 0 || clockId === 2 || clockId === 3) return undefined;
  return WALL_CLOCKS.includes(clockId) ? start.wallMs : start.monotonicMs;
}

/** Seconds, and the rest in nanoseconds or in `perMs` parts of a millisecond. */
export function splitTime(ms: number, perMs = 1e6): [number, number] {
  const seconds = Math.floor(ms / 1000);
  return [seconds, Math.floor((ms - 1000 * seconds) * perMs)];
}

export function readTime(bytes: Buffer, offset = 0, perMs = 1e6): number {
  return bytes.length < offset + 16 ? 0 : 1000 * readWord(bytes, offset) + readWord(bytes, offset + 8) / perMs;
}

/** These calls tell more than the time since boot, so the kernel answers and that one figure is replaced. */
function replaceUptime(thread: Thread, number: number, clock: ProgramClock): void {
  const address = registers.word(0);
  thread.onReturn = (result: number): void => {
    if (result < 0) return;
    const ms = clock.start.monotonicMs + clock.elapsed();
    if (number === SYSINFO) return void poke(thread.tid, address, words(Math.ceil(ms / 1000)));
    registers.setResult(Math.floor(ms / TICK_MS));
    registers.store(thread.tid);
  };
}

export function answerClock(tracer: Tracer, thread: Thread, clock: ProgramClock, sight: Sight): void {
  const number = registers.number();
  if (number === TIMES) sight('processor time');
  if (number === SYSINFO || number === TIMES) {
    replaceUptime(thread, number, clock);
    return void tracer.resume(thread);
  }
  const origin = originOf(number === CLOCK_GETTIME ? registers.int(0) : 0, clock);
  if (origin === undefined) {
    sight('processor time');
    tracer.resume(thread);
    return;
  }
  const perMs = number === GETTIMEOFDAY ? 1e3 : 1e6;
  const [seconds, exact] = splitTime(origin + clock.elapsed(), perMs);
  // Programs make unique names of the last digits, which under the virtual clock would be the same for all.
  const rest = Math.min(1000 * perMs - 1, exact + Math.floor(Math.random() * NOISE_MS * perMs));
  const address = registers.word(number === CLOCK_GETTIME ? 1 : 0);
  if (address !== 0) poke(thread.tid, address, number === TIME ? words(seconds) : words(seconds, rest));
  tracer.answer(thread, number === TIME ? seconds : 0);
}

/** Call just after an exec. Through the vDSO a program would read the clock without a system call. */
export function hideVdso({ tid }: Thread): void {
  if (!registers.load(tid)) return;
  const stack = registers.stack();
  let [base, bytes] = [stack, peek(tid, stack, 4096)];
  const wordAt = (address: number): number => {
    if (address + 8 > base + bytes.length) [base, bytes] = [address, peek(tid, address, 4096)];
    return bytes.length < 8 ? 0 : readWord(bytes, address - base);
  };
  // Past the count of arguments, the arguments and the environment.
  let at = stack + 8 * (wordAt(stack) + 2);
  while (wordAt(at) !== 0) at += 8;
  for (at += 8; wordAt(at) !== 0; at += 16) if (wordAt(at) === AT_SYSINFO_EHDR) poke(tid, at, words(AT_IGNORE));
}

/** Call as a stat returns, with the address of its result. */
export function translateTimes({ tid }: Thread, address: number, clock: Pick<ProgramClock, 'readFileTime'>): void {
  if (!clock.readFileTime) return;
  const offsets = registers.number() === STATX ? STATX_TIMES : STAT_TIMES;
  const bytes = Buffer.from(peek(tid, address, (offsets.at(-1) as number) + 16));
  for (const offset of offsets) {
    const realMs = readTime(bytes, offset);
    const ms = clock.readFileTime(realMs);
    if (ms === realMs) continue;
    const [seconds, nanoseconds] = splitTime(ms);
    writeWord(bytes, offset, seconds);
    writeWord(bytes, offset + 8, nanoseconds);
  }
  poke(tid, address, bytes);
}
