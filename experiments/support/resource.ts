// Holders' work on the protected resource. A hold with a token gets the form that checks tokens, unless `fenced` is false.
import type { Contender } from '../../harness/run/contender.ts';
import type { Trial } from '../../harness/run/trial.ts';

/** Has each of them that holds make one whole update. */
export async function updateAll(trial: Trial, contenders: readonly Contender[], fenced = true): Promise<void> {
  const holders = contenders.filter(({ holds }) => holds);
  await trial.ask(holders, 'a write', (holder) => holder.tasks.update({ part: 'whole', fenced }));
}

/** Runs `meanwhile` between the leader's check and its write. The leader's renewals go on. */
export async function whileWorking(
  trial: Trial,
  leader: Contender,
  meanwhile: () => Promise<void>,
  fenced = true,
): Promise<void> {
  const [checked] = await trial.ask([leader], 'a read', () => leader.tasks.update({ part: 'read', fenced }));
  if (!checked) trial.misfire('a fault during the work of a leader that had already lost the lock');
  await meanwhile();
  await trial.ask([leader], 'a write', () => leader.tasks.update({ part: 'write', fenced }));
}

/** Puts the resource's records into the history. Without them, damage would pass unseen. */
export async function audit(trial: Trial, extraMs = 0): Promise<void> {
  const auditors = trial.contenders.filter(({ alive }) => alive).slice(0, 1);
  const [done] = await trial.ask(auditors, 'the audit', (one) => one.tasks.audit(), extraMs);
  if (!done) trial.giveUp('inconclusive', 'the protected resource could not be read');
}
