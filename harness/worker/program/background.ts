// What one run of a command has left running after its first process. The worker adopts it all, so /proc can list it.
import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../../support/clock.ts';
import { canListChildren, listDescendants, readStatFields } from '../../support/process-tree.ts';
import { RUN_ON_MS } from './limits.ts';
import { sampleTree } from './tree-wait.ts';

const POLL_MS = 5;
/** Some kernels never name a wait. */
const UNNAMED_WAIT_MS = 500;

function listAll(): number[] {
  return canListChildren() ? listDescendants(process.pid) : [];
}

function sessionOf(pid: number): number {
  return Number(readStatFields(pid)[3]);
}

/** Make it just before the run starts. */
export class Background {
  private readonly earlier = new Set(listAll());

  get isRunning(): boolean {
    return this.list().length > 0;
  }

  /** False if `patienceMs` passed first. */
  async untilGone(patienceMs: number): Promise<boolean> {
    for (const deadline = now() + patienceMs; this.isRunning; await sleep(POLL_MS)) {
      if (now() > deadline) return false;
    }
    return true;
  }

  /** Until all that is left is known by its session to be another run's. What has a session of its own may be this one's. */
  async untilOnly(isOtherRun: (session: number) => boolean): Promise<void> {
    while (!this.list().map(sessionOf).every(isOtherRun)) await sleep(POLL_MS);
  }

  /** Until it is gone or asleep, or `isDone`. To wait for a kernel lock is not to be asleep. */
  async untilIdle(isDone: () => boolean): Promise<void> {
    let [last, lastSince, deadline] = ['', now(), now() + RUN_ON_MS];
    while (!isDone()) {
      const pids = this.list();
      if (pids.length === 0) return;
      const { isAsleep, inKernelLock, hasUnnamedWait, activity } = sampleTree(pids);
      // One look is not enough: a process that gets its lock in the middle of it seems merely asleep.
      const seen = isAsleep && !inKernelLock ? activity : '';
      const isStill = seen !== '' && seen === last;
      if (!isStill) [last, lastSince] = [seen, now()];
      if (inKernelLock) deadline = now() + RUN_ON_MS;
      if ((isStill && (!hasUnnamedWait || now() - lastSince > UNNAMED_WAIT_MS)) || now() > deadline) return;
      await sleep(POLL_MS);
    }
  }

  /** A process that is adopted during one look can be missed by it, but not by the next. */
  private list(): number[] {
    const look = (): number[] => listAll().filter((pid) => !this.earlier.has(pid) && readStatFields(pid)[0] !== 'Z');
    const pids = look();
    return pids.length > 0 ? pids : look();
  }
}
