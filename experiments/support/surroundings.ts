// What the experiments on a lock's surroundings have in common.
import type { Contender } from '../../harness/run/contender.ts';
import type { Trial } from '../../harness/run/trial.ts';
import type { SelfFacts } from '../../harness/worker/tasks/describe-self.ts';

/** A lease that outlasts a rival's slow start on a busy machine, even if the lock never renews it. */
export const STEADY_LEASE_MS = 2000;
/** Locks compare the times of starts and boots in whole seconds, often with one to spare. */
export const PLAINLY_LATER_MS = 2100;

/** Waits for the answer to one of a contender's tasks. */
export async function askOne<T>(
  trial: Trial,
  contender: Contender,
  doing: string,
  request: () => Promise<T | undefined>,
): Promise<T> {
  const [answer] = await trial.ask([contender], doing, request);
  return answer ?? trial.giveUp('inconclusive', `a contender ended during ${doing}`);
}

export function describeSelf(trial: Trial, contender: Contender): Promise<SelfFacts> {
  return askOne(trial, contender, 'a look at its surroundings', () => contender.tasks.describeSelf());
}

/** The rival goes for a lock that is held, a few times, since it may take one look to clear a lock and one to win. */
export async function tryToIntrude(trial: Trial, rival: Contender): Promise<void> {
  rival.hasHeld = rival.holds;
  for (let looks = 0; looks < 3 && !rival.hasHeld; looks++) {
    await trial.volley([rival]);
    if (!rival.hasHeld) await trial.awaitRefusals();
  }
}

/** Call last. A fault that works on a module's own calls and clocks may not have reached a lease that goes round them. */
export async function requireSight(trial: Trial, contender: Contender): Promise<void> {
  const { known, info, service } = trial.setting.lock;
  if (known.staysInSight || !info.expires || service || !contender.alive) return;
  const [blindSpot] = await trial.ask([contender], 'a look', () => contender.tasks.findBlindSpot());
  if (blindSpot)
    trial.giveUp('unsupported', `the lock uses ${blindSpot}, which this fault does not reach; test it as a cmd: lock`);
}

/** The rival must get the lock, now that nobody holds it. Says whether it did. */
export async function expectSuccessor(trial: Trial, rival: Contender): Promise<boolean> {
  await trial.watch([rival], () => 0);
  return trial.awaitSuccessor([rival]);
}
