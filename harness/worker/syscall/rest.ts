// Runs a traced tree until it is at rest: every thread is stopped by us or asleep, and none ran between two looks.
import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { now } from '../../support/clock.ts';
import { NR, pin, syscall, words } from './kernel.ts';
import { setTicking } from './ticker.ts';
import type { Thread, Tracer } from './tracer.ts';

const nap = pin(16);
words(0, 30_000).copy(nap);
/** User-Mode Linux has none, and pre-empts no thread in the kernel either. */
const hasSyscallFile = existsSync('/proc/self/syscall');
const text = Buffer.allocUnsafe(4096);

export class RestWatcher {
  private readonly tracer: Tracer;
  private readonly expectsRest: () => boolean;
  private readonly files = new Map<Thread, Partial<Record<'status' | 'syscall', number>>>();

  /** `expectsRest` is only a hint. */
  constructor(tracer: Tracer, expectsRest: () => boolean) {
    this.tracer = tracer;
    this.expectsRest = expectsRest;
  }

  /** False if `deadline` came first. */
  settle(deadline: number): boolean {
    setTicking(true);
    try {
      for (let turn = 1; turn % 64 !== 0 || now() < deadline; turn++) if (this.takeTurn()) return true;
      return false;
    } finally {
      setTicking(false);
    }
  }

  forget(thread: Thread): void {
    for (const fd of Object.values(this.files.get(thread) ?? {})) closeSync(fd);
    this.files.delete(thread);
  }

  /** Deals with one event, or looks whether the tree is at rest. True if it is. */
  private takeTurn(): boolean {
    const { tracer } = this;
    const free: Thread[] = [];
    for (const thread of tracer.threads.values()) if (!thread.isStopped) free.push(thread);
    const isLikely = free.length === 0 || this.expectsRest();
    if (tracer.poll(!isLikely && 'until a signal')) return false;
    if (free.length === 0 || (this.areAsleep(free) && !tracer.poll(false))) return true;
    if (isLikely) syscall(NR.nanosleep, nap.address);
    return false;
  }

  /** A thread that is pre-empted on its way to sleep shows as asleep, but for its `syscall` file. */
  private areAsleep(threads: readonly Thread[]): boolean {
    try {
      const before = this.countSwitches(threads);
      if (
        before === undefined ||
        (hasSyscallFile && threads.some((one) => this.read(one, 'syscall').startsWith('running')))
      )
        return false;
      return before === this.countSwitches(threads);
    } catch {
      // One has just ended.
      return false;
    }
  }

  /** Undefined unless all sleep. */
  private countSwitches(threads: readonly Thread[]): string | undefined {
    let counts = '';
    for (const thread of threads) {
      const status = this.read(thread, 'status');
      const state = status[status.indexOf('\nState:') + 8];
      const outlivedByThreads = state === 'Z' && thread.tid === thread.process.pid && thread.process.threads > 1;
      if (state !== 'S' && !(state === 'D' && thread.inVfork) && !outlivedByThreads) return undefined;
      counts += status.slice(status.lastIndexOf('\nvoluntary_ctxt'));
    }
    return counts;
  }

  private read(thread: Thread, name: 'status' | 'syscall'): string {
    const files = this.files.get(thread) ?? {};
    this.files.set(thread, files);
    files[name] ??= openSync(`/proc/${thread.process.pid}/task/${thread.tid}/${name}`, 'r');
    return text.toString('latin1', 0, readSync(files[name], text, 0, text.length, 0));
  }
}
