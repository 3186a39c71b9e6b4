// Follows one tree of processes and threads with ptrace, and asks a policy what becomes of each call that stops.
import { constants } from 'node:os';
import { MAX_TASKS, TOO_MANY_TASKS } from '../program/limits.ts';
import { type Blocking, lastStatus, NR, OutOfReach, PTRACE, pin, ptrace, syscall, wait } from './kernel.ts';
import { AT_CALL_BOUNDARY } from './launcher.ts';
import { registers } from './registers.ts';

export interface Process {
  pid: number;
  /** Its place in the order of starting. */
  order: number;
  parent?: Process;
  threads: number;
  /** Of the program that it runs, once that has been asked for. */
  name?: string;
  /** It may have descriptors of the lock's files. Its children inherit them. */
  watchesDescriptors?: boolean;
}

export interface Thread {
  tid: number;
  process: Process;
  /** It stands still until it is resumed. */
  isStopped: boolean;
  /** It waits for a child to exec. */
  inVfork: boolean;
  /** Called as its call ends, with its registers loaded. */
  onReturn?(result: number): void;
}

export interface Policy {
  /** The thread stands before a call, with its registers loaded. It stays there unless it is resumed. */
  onCall(thread: Thread): void;
  onExec?(thread: Thread): void;
  /** True keeps the thread where it is, before the signal. */
  onSignal?(thread: Thread, signal: number): boolean;
  onGone?(thread: Thread): void;
}

export interface Ending {
  code?: number;
  signal?: string;
}

const EVENT = { fork: 1, vfork: 2, clone: 3, exec: 4, vforkDone: 5, seccomp: 7, stop: 128 };
const { SIGKILL, SIGTRAP } = constants.signals;
const HIGHEST_CALL = 1023;
const message = pin(8);

function readMessage(tid: number): number {
  ptrace(PTRACE.getEventMessage, tid, message.address);
  return message.readInt32LE(0);
}

export function nameSignal(signal: number): string {
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] ?? `signal ${signal}`;
}

function toEnding(status: number): Ending {
  return (status & 0x7f) === 0 ? { code: (status >> 8) & 0xff } : { signal: nameSignal(status & 0x7f) };
}

export class Tracer {
  readonly threads = new Map<number, Thread>();
  /** The pids of its processes that have ended. */
  readonly departed = new Set<number>();
  /** The last that was started here, and how it ended. */
  root: { pid: number; ending?: Ending } | undefined;

  private readonly policy: Policy;
  /** Children whose first stop came before their parent's report of them. */
  private readonly early = new Set<number>();
  private started = 0;

  constructor(policy: Policy) {
    this.policy = policy;
  }

  /** `pid` is from a Launcher. */
  start(pid: number): void {
    this.root = { pid };
    this.resume(this.add(pid, undefined, false));
  }

  /** Deals with one event. False if there was none. */
  poll(blocks: Blocking): boolean {
    const tid = wait(-1, blocks);
    if (tid > 0) this.dispatch(tid, lastStatus());
    return tid > 0;
  }

  resume(thread: Thread, signal = 0): void {
    thread.isStopped = false;
    ptrace(thread.onReturn ? PTRACE.syscall : PTRACE.cont, thread.tid, signal);
  }

  /** The call is not made. The thread's registers must be loaded. */
  answer(thread: Thread, result: number): void {
    registers.setNumber(-1);
    registers.setResult(result);
    registers.store(thread.tid);
    this.resume(thread);
  }

  /** Ends the call in which the thread sleeps, and deals with the stop that follows. */
  interrupt(thread: Thread): void {
    ptrace(PTRACE.interrupt, thread.tid);
    while (thread.onReturn && this.threads.has(thread.tid) && this.poll(true));
  }

  /** Also those whose birth is yet to be reported. */
  listTids(): number[] {
    return [...this.threads.keys(), ...this.early];
  }

  /** kill -9 for the whole tree. Returns once all of it is reaped. */
  killAll(): void {
    const doomed = new Set(this.listTids());
    for (const tid of doomed) syscall(NR.kill, tid, SIGKILL);
    for (let tid = wait(-1, doomed.size > 0); tid > 0; tid = wait(-1, doomed.size > 0)) {
      if ((lastStatus() & 0xff) === 0x7f) {
        // It may be one that was only just forked.
        doomed.add(tid);
        syscall(NR.kill, tid, SIGKILL);
      } else {
        doomed.delete(tid);
        this.bury(tid, lastStatus());
      }
    }
  }

  private add(tid: number, creator: Process | undefined, isThread: boolean): Thread {
    const process =
      isThread && creator
        ? creator
        : {
            pid: tid,
            order: this.started++,
            parent: creator,
            threads: 0,
            watchesDescriptors: creator?.watchesDescriptors,
          };
    const thread = { tid, process, isStopped: false, inVfork: false, onReturn: undefined };
    process.threads++;
    this.threads.set(tid, thread);
    if (this.threads.size > MAX_TASKS) throw new Error(TOO_MANY_TASKS);
    return thread;
  }

  private bury(tid: number, status: number): void {
    const thread = this.threads.get(tid);
    this.early.delete(tid);
    if (!thread) return;
    this.threads.delete(tid);
    if (--thread.process.threads === 0) this.departed.add(thread.process.pid);
    if (this.root?.pid === tid) this.root.ending = toEnding(status);
    this.policy.onGone?.(thread);
  }

  private dispatch(tid: number, status: number): void {
    const thread = this.threads.get(tid);
    const [signal, event] = [(status >> 8) & 0xff, status >> 16];
    if ((status & 0xff) !== 0x7f) this.bury(tid, status);
    else if (!thread) this.early.add(tid);
    else if (event === EVENT.seccomp) this.enter(thread);
    else if (event === EVENT.stop && signal !== SIGTRAP) {
      // Stopped by a signal, until SIGCONT.
      thread.isStopped = true;
      ptrace(PTRACE.listen, tid);
    } else if (event !== 0) this.resume(this.note(thread, event));
    else if (signal === AT_CALL_BOUNDARY) {
      const { onReturn } = thread;
      thread.onReturn = undefined;
      if (registers.load(tid)) onReturn?.(registers.result());
      this.resume(thread);
    } else if (this.policy.onSignal?.(thread, signal)) thread.isStopped = true;
    else this.resume(thread, signal);
  }

  private enter(thread: Thread): void {
    if (!registers.load(thread.tid)) return;
    if (!registers.is64Bit() || registers.number() > HIGHEST_CALL) {
      throw new OutOfReach(
        'the tracer knows only the calls of x86-64, and a program is built for another architecture',
      );
    }
    thread.isStopped = true;
    this.policy.onCall(thread);
  }

  private note(thread: Thread, event: number): Thread {
    const { tid, process } = thread;
    if (event <= EVENT.clone) {
      const child = readMessage(tid);
      const added = this.add(child, process, event === EVENT.clone && syscall(NR.tgkill, process.pid, child, 0) === 0);
      thread.inVfork = event === EVENT.vfork;
      if (this.early.delete(child)) this.resume(added);
    } else if (event === EVENT.vforkDone) thread.inVfork = false;
    else if (event === EVENT.exec) {
      // A thread that execs takes over its leader's id, and is not heard of again under its own.
      const former = readMessage(tid);
      if (former !== tid) this.bury(former, 0);
      thread.onReturn = process.name = undefined;
      this.policy.onExec?.(thread);
    }
    return thread;
  }
}
