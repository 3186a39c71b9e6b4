// A traced program's sleeps, time limits and signal timers. None runs out until it is fired.
import { constants } from 'node:os';
import { originOf, type ProgramClock, readTime, splitTime } from './clocks.ts';
import type { Trap } from './filter.ts';
import { NR, PTRACE, pin, ptrace, readWord, syscall, words } from './kernel.ts';
import { peek, poke } from './memory.ts';
import { park, pauseInstead } from './parking.ts';
import { registers } from './registers.ts';
import type { Process, Thread, Tracer } from './tracer.ts';

export interface Timer {
  process: Process;
  dueMs: number;
  lengthMs: number;
  /** It is of the kind with which Go's runtime keeps watch on itself. */
  isNap?: boolean;
  fire(): void;
}

type Unit = 'ms' | 'timeval' | 'timespec';

const [NANOSLEEP, FUTEX, CLOCK_NANOSLEEP] = [35, 202, 230];
const [ALARM, SETITIMER, TIMER_CREATE, TIMER_SETTIME, TIMER_DELETE] = [37, 38, 222, 223, 226];
/** The argument with each call's time limit. */
const WAITS: Record<number, [argument: number, unit: Unit]> = {
  7: [2, 'ms'],
  23: [4, 'timeval'],
  [NANOSLEEP]: [0, 'timespec'],
  128: [2, 'timespec'],
  [FUTEX]: [3, 'timespec'],
  [CLOCK_NANOSLEEP]: [2, 'timespec'],
  232: [3, 'ms'],
  270: [4, 'timespec'],
  271: [2, 'timespec'],
  281: [3, 'ms'],
  441: [3, 'timespec'],
};
const [FUTEX_WAIT, FUTEX_WAIT_BITSET, FUTEX_CLOCK_REALTIME] = [0, 9, 256];
const [SIGEV_NONE, SIGEV_THREAD_ID, SI_TIMER] = [1, 4, -2];
/** Go's runtime naps for at most 10 ms, and does not ask how much is left. musl's sleeps use the same call, and do ask. */
const MAX_NAP_MS = 20;
const { SIGALRM } = constants.signals;

export const TIMER_TRAPS: Trap[] = [
  ...Object.entries(WAITS).map(([key, [pointer, unit]]): Trap => (unit === 'ms' ? +key : { number: +key, pointer })),
  ...[ALARM, SETITIMER, TIMER_CREATE, TIMER_SETTIME, TIMER_DELETE],
];

/** What a timer that a process has made is to send. */
interface Alarm {
  signal: number;
  tid?: number;
  /** Only for one of `timer_create`'s. */
  posix?: { clockId: number; value: number };
}

const signalInfo = pin(128);

export class Timers {
  /** By the thread that waits, or by the process and the timer's id. */
  private readonly pending = new Map<Thread | string, Timer>();
  /** A wait that was cut short keeps its deadline when it is made again. */
  private readonly resumed = new WeakMap<Thread, { key: string; dueMs: number }>();
  private readonly alarms = new Map<string, Alarm>();
  private readonly sent = new WeakMap<Process, Alarm>();
  private readonly tracer: Tracer;
  private readonly clock: ProgramClock;

  constructor(tracer: Tracer, clock: ProgramClock) {
    this.tracer = tracer;
    this.clock = clock;
  }

  /** The first is due first. */
  list(): Timer[] {
    return [...this.pending.values()].sort((a, b) => a.dueMs - b.dueMs);
  }

  has(timer: Timer): boolean {
    return [...this.pending.values()].includes(timer);
  }

  /** False if the thread's call has nothing to do with timers. */
  take(thread: Thread): boolean {
    const number = registers.number();
    const wait = WAITS[number];
    if (wait) this.wait(thread, number, ...wait);
    else if (number === TIMER_CREATE) this.create(thread);
    else if (number === TIMER_DELETE) {
      this.pending.delete(`${thread.process.pid} ${registers.int(0)}`);
      this.tracer.resume(thread);
    } else if (number === ALARM || number === SETITIMER || number === TIMER_SETTIME) this.set(thread, number);
    else return false;
    return true;
  }

  /** Makes a signal that stands for a timer's look like one. */
  disguise({ tid, process }: Thread, signal: number): void {
    const alarm = this.sent.get(process);
    if (!alarm?.posix || alarm.signal !== signal) return;
    this.sent.delete(process);
    ptrace(PTRACE.getSignalInfo, tid, signalInfo.address);
    signalInfo.writeInt32LE(SI_TIMER, 8);
    words(0, alarm.posix.value).copy(signalInfo, 16);
    ptrace(PTRACE.setSignalInfo, tid, signalInfo.address);
  }

  forget(thread: Thread): void {
    this.pending.delete(thread);
    if (thread.process.threads > 0) return;
    for (const [key, { process }] of this.pending) if (process === thread.process) this.pending.delete(key);
  }

  /** How long is left of the time limit that the call names. */
  private readLimit({ tid }: Thread, number: number, argument: number, unit: Unit): number | undefined {
    if (unit === 'ms') return registers.int(argument) > 0 ? registers.int(argument) : undefined;
    const operation = registers.int(1) & 127;
    if (number === FUTEX && operation !== FUTEX_WAIT && operation !== FUTEX_WAIT_BITSET) return undefined;
    const ms = readTime(peek(tid, registers.word(argument), 16), 0, unit === 'timeval' ? 1e3 : 1e6);
    const isAbsolute = number === FUTEX ? operation === FUTEX_WAIT_BITSET : number === CLOCK_NANOSLEEP && operation & 1;
    if (!isAbsolute) return ms > 0 ? ms : undefined;
    const clockId = number === FUTEX ? Number(!(registers.int(1) & FUTEX_CLOCK_REALTIME)) : registers.int(0);
    const origin = originOf(clockId, this.clock);
    return origin === undefined ? undefined : ms - origin - this.clock.timerTime();
  }

  /** The wait is made endless. To end it, it is made again with no time left. */
  private wait(thread: Thread, number: number, argument: number, unit: Unit): void {
    const { tracer, clock } = this;
    const lengthMs = this.readLimit(thread, number, argument, unit);
    if (lengthMs === undefined) return void tracer.resume(thread);
    const key = `${number} ${registers.site()} ${registers.word(argument)}`;
    const earlier = this.resumed.get(thread);
    this.resumed.delete(thread);
    const nowMs = clock.timerTime(this.pending.size > 0);
    const dueMs = earlier?.key === key ? earlier.dueMs : nowMs + lengthMs;
    const isSleep = number === NANOSLEEP || number === CLOCK_NANOSLEEP;
    if (dueMs <= nowMs) return void (isSleep ? tracer.answer(thread, 0) : this.expire(thread, argument, unit));

    const isNap = number === NANOSLEEP && lengthMs <= MAX_NAP_MS && registers.word(1) === 0;
    const endless = (): void => (isSleep ? pauseInstead() : registers.setWord(argument, unit === 'ms' ? -1 : 0));
    const { wake } = park(tracer, thread, endless, (how): undefined => {
      this.pending.delete(thread);
      if (how !== 'returned') this.resumed.set(thread, { key, dueMs });
      const remainder = how === 'cut' && isSleep && !(number === CLOCK_NANOSLEEP && registers.int(1) & 1);
      const address = remainder ? registers.word(argument + 1) : 0;
      if (address !== 0) poke(thread.tid, address, words(...splitTime(Math.max(0, dueMs - clock.timerTime()))));
    });
    this.pending.set(thread, { process: thread.process, dueMs, lengthMs, isNap, fire: wake });
  }

  private expire(thread: Thread, argument: number, unit: Unit): void {
    const withNoTime = (): void => {
      if (unit !== 'ms') poke(thread.tid, registers.scratch(), words(0, 0));
      registers.setWord(argument, unit === 'ms' ? 0 : registers.scratch());
    };
    park(this.tracer, thread, withNoTime, () => undefined);
  }

  private create(thread: Thread): void {
    const { tid, process } = thread;
    const [clockId, idAddress] = [registers.int(0), registers.word(2)];
    const event = registers.word(1) === 0 ? undefined : Buffer.from(peek(tid, registers.word(1), 20));
    thread.onReturn = (result: number): void => {
      if (result < 0 || originOf(clockId, this.clock) === undefined) return;
      const id = peek(tid, idAddress, 4).readInt32LE(0);
      const notify = event?.readInt32LE(12);
      this.alarms.set(`${process.pid} ${id}`, {
        signal: notify === SIGEV_NONE ? 0 : (event?.readInt32LE(8) ?? SIGALRM),
        tid: notify === SIGEV_THREAD_ID ? event?.readInt32LE(16) : undefined,
        posix: { clockId, value: event ? readWord(event, 0) : id },
      });
    };
    this.tracer.resume(thread);
  }

  private set(thread: Thread, number: number): void {
    const { tracer, clock } = this;
    const { tid, process } = thread;
    const key = `${process.pid} ${number === TIMER_SETTIME ? registers.int(0) : 'alarm'}`;
    const isReal = number === ALARM || registers.int(0) === 0;
    const alarm = number === TIMER_SETTIME ? this.alarms.get(key) : isReal ? { signal: SIGALRM } : undefined;
    if (!alarm) return void tracer.resume(thread);
    const [argument, perMs] = number === SETITIMER ? [1, 1e3] : [2, 1e6];
    const given = number === ALARM ? words(0, 0, registers.int(0), 0) : peek(tid, registers.word(argument), 32);
    const [everyMs, valueMs] = [readTime(given, 0, perMs), readTime(given, 16, perMs)];
    const nowMs = clock.timerTime(this.pending.size > 0);
    const leftMs = Math.max(0, (this.pending.get(key)?.dueMs ?? 0) - nowMs);
    const origin = alarm.posix && registers.int(1) & 1 ? originOf(alarm.posix.clockId, clock) : undefined;
    this.pending.delete(key);
    if (valueMs > 0) this.arm(key, process, alarm, origin === undefined ? valueMs : valueMs - origin - nowMs, everyMs);
    const old = number === ALARM ? 0 : registers.word(argument + 1);
    if (old !== 0) poke(tid, old, words(0, 0, ...splitTime(leftMs, perMs)));
    tracer.answer(thread, number === ALARM ? Math.ceil(leftMs / 1000) : 0);
  }

  private arm(key: string, process: Process, alarm: Alarm, lengthMs: number, everyMs: number): void {
    const fire = (): void => {
      this.pending.delete(key);
      if (everyMs > 0) this.arm(key, process, alarm, everyMs, everyMs);
      this.sent.set(process, alarm);
      if (alarm.tid) syscall(NR.tgkill, process.pid, alarm.tid, alarm.signal);
      else syscall(NR.kill, process.pid, alarm.signal);
    };
    this.pending.set(key, { process, dueMs: this.clock.timerTime() + lengthMs, lengthMs, fire });
  }
}
