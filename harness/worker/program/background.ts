// What one run of a command has left running after its first process. The worker adopts it all, so /proc can list it.
import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../../support/clock.ts';
import { canListChildren, listDescendants, readStatFields } from '../../support/process-tree.ts';
import { RUN_ON_MS } from './limits.ts';
import { sampleTree } from './tree-wait.ts';

const POLL_MS = 5;

function listAll(): number[] {
  return canListChildren() ? listDescendants(process.pid) : [];
}

function groupOf(pid: number): string | undefined {
  return readStatFields(pid)[2];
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

  /** Until the process groups that it has now are empty. Unlike `untilGone`, it does not take in a later run. */
  async followGroups(): Promise<void> {
    const groups = new Set(this.list().map(groupOf));
    while (this.list().some((pid) => groups.has(groupOf(pid)))) await sleep(POLL_MS);
  }

  /** Until it is gone or asleep, or `isDone`. To wait for a kernel lock is not to be asleep. */
  async untilIdle(isDone: () => boolean): Promise<void> {
    let [last, deadline] = ['', now() + RUN_ON_MS];
    while (!isDone()) {
      const pids = this.list();
      if (pids.length === 0) return;
      const { isAsleep, inKernelLock, activity } = sampleTree(pids);
      if (inKernelLock) deadline = now() + RUN_ON_MS;
      else if ((isAsleep && activity === last) || now() > deadline) return;
      last = activity;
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
