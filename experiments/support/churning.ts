// What `churn` and `soak` share: contenders that take the lock in a loop.
import type { Contender, StartOptions } from '../../harness/run/contender.ts';
import type { Setting } from '../../harness/run/setting.ts';
import type { Trial } from '../../harness/run/trial.ts';
import { now } from '../../harness/support/clock.ts';
import type { ChurnOrder } from '../../harness/worker/tasks/churn.ts';
import { audit } from './resource.ts';

/** A hand-over takes far less than a failover, so waiters look far more often. */
export function retryMs({ timing }: Setting): number {
  return Math.max(1, Math.round(timing.watchMs / 20));
}

export class Churning {
  readonly endsAt: number;
  private readonly trial: Trial;
  private readonly workMs: number;
  private readonly patienceMs: number;
  private readonly loops = new Map<Contender, Promise<unknown>>();

  /** The time runs from now, so start the contenders first. */
  constructor(trial: Trial, durationMs: number, workMs: number) {
    this.trial = trial;
    this.endsAt = now() + durationMs;
    this.workMs = workMs;
    this.patienceMs = trial.timing.wedgeAfterMs + trial.procs * retryMs(trial.setting);
  }

  add(contender: Contender): void {
    const input: ChurnOrder = { durationMs: this.endsAt - now(), workMs: this.workMs, patienceMs: this.patienceMs };
    const loop = contender.tasks.churn(input);
    loop.catch(() => {});
    this.loops.set(contender, loop);
  }

  /** Waits for every loop to end. If some wait never did, finds out whether the lock is wedged. */
  async finish(): Promise<void> {
    const { trial } = this;
    const living = [...this.loops.keys()].filter(({ alive }) => alive);
    const extraMs = Math.max(0, this.endsAt - now()) + this.patienceMs;
    const served = await trial
      .ask(living, 'acquire or release', async (one) => this.loops.get(one), extraMs)
      // Damage outranks an error, so it is looked for even after one.
      .finally(() => audit(trial, extraMs));
    // A win by one that has been served would say nothing of those that still wait.
    const unserved = living.filter((_, index) => served[index] === false);
    if (unserved.length > 0) await trial.volleyUntilWon(unserved);
  }
}

export async function startChurners(trial: Trial, count: number, options: StartOptions = {}): Promise<Contender[]> {
  const { site, lock } = trial.setting;
  // A lock that can be woken by the kernel may be; across hosts it would hear nothing.
  const notify = lock.options.notify ?? String(site.hosts.length === 1);
  const contenders = await trial.start(count, { ...options, watchMs: retryMs(trial.setting), options: { notify } });
  await Promise.all(contenders.map(({ starting }) => starting));
  return contenders;
}
