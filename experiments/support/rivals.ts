import type { Contender } from '../../harness/run/contender.ts';
import type { Trial } from '../../harness/run/trial.ts';
import { audit, updateAll, whileWorking } from './resource.ts';

export interface Siege {
  /** A first rival that sleeps through the fault has shown nothing. */
  needsLooks?: boolean;
  /** The fault is on the leader's side. It may rightly notice that, and let go. */
  isOnLeader?: boolean;
}

/** While a healthy leader is between its check and its write, rivals go for its lock. Any that gets it writes too. */
async function challenge(trial: Trial, leader: Contender, rivals: readonly Contender[], siege: Siege): Promise<void> {
  await whileWorking(trial, leader, async () => {
    // A lease that is never renewed must not run out and be blamed on the fault, and a waiter's turn may take a third of it.
    const isOver = (): boolean =>
      rivals.some(({ holds }) => holds) || (trial.setting.lock.info.blocking && trial.isLeaseEnding);
    // In turn, so that what shows is the fault and not a race among the rivals.
    await trial.volley(rivals.slice(0, 1));
    if (siege.needsLooks) await trial.awaitLooks(rivals.slice(0, 1), { withinLease: true });
    for (const rival of rivals.slice(1, 3)) if (!isOver()) await trial.volley([rival]);
    if (!isOver()) await trial.watch(rivals);
    await trial.until(isOver, Math.min(2 * trial.timing.watchMs, trial.timing.leaseMs / 3));
    await trial.halt(rivals);
    await updateAll(trial, rivals);
  });
  await audit(trial);
}

/** The fault makes the leader look dead to the first rival, if not to all. That one goes on trying for the longest. */
export async function besiege(
  trial: Trial,
  leader: Contender,
  rivals: readonly Contender[],
  siege: Siege = {},
): Promise<void> {
  const isLetIn = (): boolean => rivals.some(({ holds }) => holds);
  await challenge(trial, leader, rivals, siege);
  if (isLetIn()) return;
  // The judge says whether it was healthy when it lost the lock.
  if (!leader.holds && !siege.isOnLeader) trial.spare(leader);
  const hasLost = !leader.holds || (await trial.holdOut(rivals.slice(0, 1), { spares: !siege.isOnLeader }));
  if (hasLost && siege.isOnLeader && !isLetIn())
    trial.giveUp('inconclusive', 'the holder lost its lock: it may have given it up, or a rival may have removed it');
}
