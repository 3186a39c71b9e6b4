// What a program that has neither got the lock nor given up is doing, as far as /proc tells.
import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../../support/clock.ts';
import { canListChildren, listDescendants, listThreads, readProc, readStatFields } from '../../support/process-tree.ts';
import type { WaitOrder, WaitState } from '../protocol.ts';
import type { Wait } from './parts.ts';

const POLL_MS = 25;
/** One that has used this much of a processor is past its start, and is spinning. In ticks of 10 ms. */
const SPINNING_TICKS = 50;
/** The longest that an attempt waits for its program to get as far as the lock. */
const SETTLE_MS = 2000;
const KERNEL_LOCK = /lock_inode_wait|lock_file_wait|flock|setlk|nlmclnt_|nfs4_retry/;

interface Sample {
  isAsleep: boolean;
  inKernelLock: boolean;
  /** The kernel names no place for a thread that is on a run queue, as one may be for a while after it has gone to sleep. */
  hasUnnamedWait: boolean;
  /** Differs once any of it has run. */
  activity: string;
  ticks: number;
}

export function sampleTree(pids: readonly number[] = listDescendants(process.pid)): Sample {
  const threads = pids.flatMap((pid) => listThreads(pid).map((tid) => ({ pid, task: `task/${tid}` })));
  const statuses = threads.map(({ pid, task }) => readProc(pid, `${task}/status`));
  const places = threads.map(({ pid, task }) => readProc(pid, `${task}/wchan`));
  return {
    isAsleep: threads.length > 0 && statuses.every((status) => /^State:\s+[SZ]/m.test(status)),
    inKernelLock: places.some((place) => KERNEL_LOCK.test(place)),
    hasUnnamedWait: places.includes('0'),
    activity: `${pids} ${statuses.map((status) => /^voluntary_ctxt.*/m.exec(status))}`,
    ticks: pids.flatMap((pid) => readStatFields(pid).slice(11, 15)).reduce((sum, ticks) => sum + Number(ticks), 0),
  };
}

export class TreeWait implements Wait {
  isQueued = false;

  private readonly watchMs: number;
  private readonly startedAt = now();
  private readonly stopped = new AbortController();
  private hasSlept = false;

  constructor(watchMs: number) {
    this.watchMs = watchMs;
  }

  stop(): void {
    this.stopped.abort();
  }

  async untilSettled(): Promise<void> {
    await this.rest(this.watchMs);
    const patienceMs = this.startedAt + SETTLE_MS - now();
    if (!this.hasSlept && patienceMs > 0) await this.observe({ looks: 0, patienceMs, trustsQueued: true });
  }

  /** With `trustsQueued`, to be asleep after `leastMs` is to be kept out. */
  async observe({ looks: wanted, patienceMs, trustsQueued, leastMs = 0 }: WaitOrder): Promise<WaitState> {
    const dueAt = this.startedAt + leastMs;
    const deadline = Math.max(dueAt, now() + Math.max(patienceMs, 4 * POLL_MS));
    if (!canListChildren()) return (await this.rest(Math.min(patienceMs, SETTLE_MS))) ? 'asleep' : 'over';
    let [wakes, last] = [0, sampleTree()];
    while (await this.rest(POLL_MS)) {
      const seen = sampleTree();
      const isSame = seen.activity === last.activity;
      if (seen.isAsleep && (isSame || this.hasSlept)) {
        this.hasSlept = true;
        if (seen.inKernelLock || (trustsQueued && now() >= dueAt)) return 'looking';
        if (!isSame && ++wakes >= wanted) return 'restless';
      }
      // One that polls quickly is seldom seen twice in the same sleep.
      this.hasSlept ||= seen.isAsleep && last.isAsleep;
      if (seen.ticks >= SPINNING_TICKS && !seen.isAsleep && now() - this.startedAt > SETTLE_MS) return 'looking';
      if (now() >= deadline) return this.hasSlept ? 'asleep' : 'not begun';
      last = seen;
    }
    return 'over';
  }

  /** False if the wait ended first. */
  private rest(ms: number): Promise<boolean> {
    return sleep(ms, true, { signal: this.stopped.signal }).catch(() => false);
  }
}
