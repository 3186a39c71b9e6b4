// One contender's processes and threads, held before each step, with their waits and timers in the tracer's hands.
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { WAITS } from '../../calls/held-contender.ts';
import { now } from '../../support/clock.ts';
import { StderrTail } from '../../support/stderr-tail.ts';
import { RUN_ON_MS, RUNS_ON } from '../program/limits.ts';
import { AFFINITY_CALLS, giveUpSeat, SHOWS_CORES } from './affinity.ts';
import { answerClock, CLOCK_CALLS, hideVdso, type ProgramClock, translateTimes } from './clocks.ts';
import { LOCK_NB } from './decode.ts';
import { opensLocksOwn, watchDescriptors } from './descriptor-watch.ts';
import { ESCAPE_CALLS } from './escapes.ts';
import { FILE_CALLS, FLOCK, IO_URING_SETUP, PATH_TRAPS } from './file-calls.ts';
import type { Trap } from './filter.ts';
import { HOLD_MARK } from './hold-mark.ts';
import { NR, nameErrno, syscall } from './kernel.ts';
import type { Launcher, Start } from './launcher.ts';
import { type Parking, park, pauseInstead, RESTART } from './parking.ts';
import { registers } from './registers.ts';
import { RestWatcher } from './rest.ts';
import { type Picked, PROCESS_CALLS, peekWritten, StepPicker, type StepRules } from './step-picker.ts';
import { describeResult, type Failure } from './system-call.ts';
import { TIMER_TRAPS, Timers } from './timers.ts';
import { type Ending, type Policy, type Thread, Tracer } from './tracer.ts';

export const TRAPS: Trap[] = [
  ...PATH_TRAPS,
  ...CLOCK_CALLS,
  ...TIMER_TRAPS,
  ...PROCESS_CALLS,
  ...ESCAPE_CALLS,
  ...AFFINITY_CALLS,
];

/** A thread that stands before a step. */
export interface Held extends Picked {
  thread: Thread;
  /** The step is this signal's arrival. */
  signal?: number;
}

/** The result of an open that may create its file, and did not need to. */
const EXISTING = 'existing';
const { EAGAIN, EACCES, ENOSYS } = constants.errno;
const [STDOUT, STDERR] = [1, 2];

export class HeldTree implements Policy {
  readonly timers: Timers;
  readonly stderr = new StderrTail();
  /** The threads that are in `{hold}`. */
  readonly holders = new Map<Thread, Parking | undefined>();
  /** Those that wait for a kernel lock. */
  readonly waiters = new Map<Thread, Parking>();

  private readonly tracer = new Tracer(this);
  private readonly rest = new RestWatcher(this.tracer, () => this.expectsRest());
  private readonly picker: StepPicker;
  private readonly rules: StepRules;
  private readonly clock: ProgramClock;
  private readonly held = new Map<Thread, Held>();
  /** What becomes of a thread's call when it makes it again. */
  private readonly rebound = new WeakMap<Thread, 'wait' | 'leave'>();
  /** It has written to standard output, as a program does that answers and waits to be asked again. */
  private hasSpoken = false;
  private hasJustSlept = false;
  /** Until its exec, it is still the launcher's copy. */
  private unborn: Thread['tid'] | undefined;

  constructor(rules: StepRules, clock: ProgramClock) {
    this.rules = rules;
    this.clock = clock;
    this.timers = new Timers(this.tracer, clock);
    this.picker = new StepPicker(this.tracer, rules);
  }

  /** Of the process that was started last. */
  get ending(): Ending | undefined {
    return this.tracer.root?.ending;
  }

  get isEmpty(): boolean {
    return this.tracer.threads.size === 0;
  }

  start(launcher: Launcher, start: Start): void {
    const pid = launcher.fork(start);
    // A script that signals its own group must not reach the tracer.
    syscall(NR.setpgid, pid, pid);
    this.unborn = pid;
    this.tracer.start(pid);
    this.settle();
  }

  /** In an order that does not depend on which got there first. */
  listHeld(): Held[] {
    const keyOf = ({ call }: Held): string => `${call.name} ${call.subject}`;
    return [...this.held.values()].sort(
      (a, b) => a.thread.process.order - b.thread.process.order || keyOf(a).localeCompare(keyOf(b), 'en'),
    );
  }

  settle(): void {
    if (!this.rest.settle(now() + RUN_ON_MS)) throw new Error(RUNS_ON);
  }

  /** Lets the call be made, and the tree come to rest again. Gives the call's result. */
  run({ thread, call, decoded, signal, mayDeadlock }: Held, failure?: Failure): string {
    const { tracer } = this;
    let outcome = call.op === 'exit' || call.name === 'exec' ? 'ok' : undefined;
    // Another contender may have killed it.
    if (!this.held.delete(thread) || !registers.load(thread.tid)) outcome = 'ESRCH';
    else if (outcome) {
      // An exec of one of the lock's files returns only if it fails.
      if (decoded) thread.onReturn = (result: number): void => void (outcome = describeResult(call, result));
      tracer.resume(thread, signal);
    } else if (failure && !failure.afterEffect) {
      outcome = nameErrno(-failure.errno);
      tracer.answer(thread, failure.errno);
    } else {
      const original = registers.save();
      const isThere = call.creates && !call.truncates && !this.rules.hasCaches && existsSync(call.paths[0] as string);
      if (decoded?.waits) this.stopBlocking(thread);
      thread.onReturn = (result: number): void => {
        outcome = result >= 0 && isThere ? EXISTING : describeResult(call, failure?.errno ?? result);
        registers.restore(original);
        if (decoded?.waits && (result === -EAGAIN || result === -EACCES)) {
          outcome = WAITS;
          this.rebound.set(thread, 'wait');
          registers.callAgain(registers.number());
        } else registers.setResult(failure?.errno ?? result);
        registers.store(thread.tid);
        if (result >= 0 && call.op === 'stat') this.translate(thread);
      };
      tracer.resume(thread);
    }
    this.settle();
    if (outcome === WAITS && mayDeadlock) this.rules.sight('deadlock');
    if (outcome === undefined) this.rules.sight('resource', `a ${call.name} that blocks, as on a pipe`);
    return outcome ?? WAITS;
  }

  /** Each stands before its call again. */
  wakeWaiters(): void {
    for (const { wake } of [...this.waiters.values()]) wake();
    this.settle();
  }

  /** Lets `{hold}` return. */
  endHold(): void {
    for (const [thread, parking] of [...this.holders]) {
      this.holders.delete(thread);
      this.rebound.set(thread, 'leave');
      parking?.wake();
    }
    this.settle();
  }

  kill(): void {
    this.tracer.killAll();
  }

  onCall(thread: Thread): void {
    const { tracer, picker } = this;
    const number = registers.number();
    this.hasJustSlept = false;
    if (FILE_CALLS[number]) this.onFileCall(thread);
    else if (CLOCK_CALLS.includes(number)) answerClock(tracer, thread, this.clock, this.rules.sight);
    else if (number === IO_URING_SETUP) tracer.answer(thread, -ENOSYS);
    else if (AFFINITY_CALLS.includes(number)) this.onAffinityCall(thread);
    else if (thread.tid === this.unborn) this.watchBirth(thread);
    else if (this.timers.take(thread)) this.hasJustSlept = true;
    else if (!this.hold(thread, picker.pickOtherCall(thread))) tracer.resume(thread);
  }

  onExec(thread: Thread): void {
    this.unborn = undefined;
    hideVdso(thread);
    this.picker.onExec(thread);
  }

  onSignal(thread: Thread, signal: number): boolean {
    this.timers.disguise(thread, signal);
    return this.hold(thread, this.picker.pickSignal(thread, signal), signal);
  }

  onGone(thread: Thread): void {
    for (const group of [this.held, this.holders, this.waiters]) group.delete(thread);
    this.timers.forget(thread);
    this.rest.forget(thread);
  }

  private expectsRest(): boolean {
    return this.hasSpoken || this.held.size + this.holders.size + this.waiters.size > 0 || this.hasJustSlept;
  }

  private hold(thread: Thread, picked: Picked | undefined, signal?: number): boolean {
    if (picked) this.held.set(thread, { ...picked, thread, signal });
    return picked !== undefined;
  }

  private watchBirth(thread: Thread): void {
    thread.onReturn = (result: number): void => {
      throw new Error(`the command could not be started (${nameErrno(-result)})`);
    };
    this.tracer.resume(thread);
  }

  private onAffinityCall(thread: Thread): void {
    giveUpSeat(this.tracer.listTids());
    this.tracer.resume(thread);
  }

  private onFileCall(thread: Thread): void {
    const writesTo = FILE_CALLS[registers.number()]?.name.startsWith('write') ? registers.int(0) : undefined;
    if (writesTo === STDERR) this.stderr.add(peekWritten(thread));
    this.hasSpoken ||= writesTo === STDOUT;
    const decoded = this.picker.decode(thread);
    if (SHOWS_CORES.test(decoded?.paths[0] ?? '')) giveUpSeat(this.tracer.listTids());
    const rebound = this.rebound.get(thread);
    const isMark = decoded?.paths[0] === HOLD_MARK;
    if (isMark || decoded?.waits) this.rebound.delete(thread);
    if (decoded && !thread.process.watchesDescriptors && opensLocksOwn(decoded, this.rules.folder))
      watchDescriptors(this.tracer, thread);
    else if (isMark && rebound !== 'leave') this.parkHolder(thread);
    else if (decoded?.waits && rebound === 'wait') this.parkWaiter(thread);
    else if (!decoded || isMark || !this.hold(thread, this.picker.pickFileCall(thread, decoded))) {
      // A look that is no step must see the same times as one that is.
      if (decoded?.op === 'stat' && this.picker.isLocksOwn(decoded.paths[0] as string)) {
        thread.onReturn = (result: number): void => void (result >= 0 && this.translate(thread));
      }
      this.tracer.resume(thread);
    }
  }

  private parkHolder(thread: Thread): void {
    const onLeave = (): number => {
      if (this.holders.has(thread)) this.holders.set(thread, undefined);
      return RESTART;
    };
    this.holders.set(thread, park(this.tracer, thread, pauseInstead, onLeave));
  }

  private parkWaiter(thread: Thread): void {
    const onLeave = (): number => {
      this.waiters.delete(thread);
      return RESTART;
    };
    this.waiters.set(thread, park(this.tracer, thread, pauseInstead, onLeave));
  }

  /** Each of fcntl's commands that waits is one above its twin that does not. */
  private stopBlocking({ tid }: Thread): void {
    registers.setWord(1, registers.number() === FLOCK ? registers.int(1) | LOCK_NB : registers.int(1) - 1);
    registers.store(tid);
  }

  private translate(thread: Thread): void {
    const argument = FILE_CALLS[registers.number()]?.stats;
    if (argument !== undefined) translateTimes(thread, registers.word(argument), this.clock);
  }
}
