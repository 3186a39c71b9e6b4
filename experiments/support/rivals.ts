import type { Contender } from '../../harness/run/contender.ts';
import type { Trial } from '../../harness/run/trial.ts';
import { audit, updateAll, whileWorking } from './resource.ts';

/** While a healthy leader is between its check and its write, rivals go for its lock. Any that gets it writes too. */
export async function challenge(trial: Trial, leader: Contender, rivals: readonly Contender[]): Promise<void> {
  await whileWorking(trial, leader, async () => {
    const intruded = (): boolean => rivals.some(({ holds }) => holds);
    // In turn, so that what shows is the fault and not a race among the rivals.
    for (const rival of rivals.slice(0, 3)) if (!intruded()) await trial.volley([rival]);
    if (!intruded()) await trial.watch(rivals);
    // Well within a lease, or one that is never renewed would run out and be blamed on the fault.
    await trial.until(intruded, Math.min(2 * trial.timing.watchMs, trial.timing.leaseMs / 3));
    await trial.halt(rivals);
    await updateAll(trial, rivals);
  });
  await audit(trial);
}

/** The same, where the fault is all on the side of the first rival, which then goes on trying. */
export async function besiege(trial: Trial, leader: Contender, rivals: readonly Contender[]): Promise<void> {
  trial.spare(leader);
  await challenge(trial, leader, rivals);
  await trial.holdOut(rivals.slice(0, 1));
}
