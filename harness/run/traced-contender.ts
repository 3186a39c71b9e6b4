// A HeldContender that is a program's tree of processes. A worker traces it, and stands at its gate for it.
import type { Decision, StepResult } from '../calls/held-contender.ts';
import { end } from './faults.ts';
import { NodeContender } from './node-contender.ts';
import { TrialOver } from './waits.ts';

export class TracedContender extends NodeContender {
  /** The worker outlives a kill, to serve again. The history then has no proof of the kill, so not in a replay. */
  sparesWorker = false;

  private isKilled = false;

  override steps(thread: number, decisions: readonly Decision[], runsOn?: boolean): Promise<StepResult[]> {
    return this.isKilled ? Promise.reject(new TrialOver()) : super.steps(thread, decisions, runsOn);
  }

  /** The tracer reaps the tree, so that none of its pids answers afterwards. */
  override async kill(label?: string): Promise<void> {
    const { contender } = this;
    this.isKilled = true;
    // It has ended by itself, which it does only once nothing of it is running.
    if (this.sparesWorker && this.isGone && contender.alive) return;
    const killing = this.runErrand<void>({ do: 'kill' });
    if (this.sparesWorker) {
      contender.holds = false;
      return killing;
    }
    const by = async (): Promise<void> => {
      await killing;
      contender.worker.process.signal('SIGKILL');
    };
    killing.catch(() => {});
    return end(this.context, contender, 'SIGKILL', { label, onHolder: false, by });
  }
}
