// After a failed heartbeat, a lease that renews by itself must beat again or say that it is lost.
import type { HistoryEvent } from '../../harness/history/events.ts';
import type { Contender } from '../../harness/run/contender.ts';
import type { Trial } from '../../harness/run/trial.ts';
import { audit, updateAll, whileWorking } from './resource.ts';

export const DEAD_HEARTBEAT =
  'after one failed call the heartbeat stopped for good, and the holder never learnt that it had been displaced, and wrote; locks usually try again, or report the loss';

/** Call once the failure has fired in a traced holder. If it is displaced and stays silent for a lease more, it writes. */
export async function outwaitHeartbeat(trial: Trial, holder: Contender, rivals: readonly Contender[]): Promise<void> {
  const { leaseMs, renewMs, watchMs, wedgeAfterMs } = trial.timing;
  const hasSaid = (from: number, ...types: HistoryEvent['type'][]): boolean =>
    !holder.holds ||
    trial.events.slice(from).some((event) => types.includes(event.type) && 'who' in event && event.who === holder.who);
  const failure = trial.events.findIndex(({ type }) => type === 'fired');
  // The first renewal may be the rest of the beat that failed.
  const beatsAgain = (): boolean => {
    const [first, ...later] = trial.events
      .slice(failure)
      .filter((event) => event.type === 'renewed' && event.who === holder.who);
    return later.some(({ t }) => t > (first as HistoryEvent).t + renewMs / 2);
  };
  const hasGoneOn = (): boolean => beatsAgain() || hasSaid(failure, 'error');
  const findSuccessor = (): Contender | undefined => rivals.find(({ holds }) => holds);
  await trial.until(() => hasGoneOn() || findSuccessor() !== undefined, leaseMs + wedgeAfterMs);

  const displacement = trial.events.length;
  const stirs = (): boolean => hasGoneOn() || hasSaid(displacement, 'call');
  if (!findSuccessor() || (await trial.until(stirs, leaseMs))) return;
  // One that was only stalled fires its timer as soon as it runs again.
  await trial.ask([holder], 'a ping', () => holder.call('ping', {}));
  const successor = !(await trial.until(stirs, 2 * watchMs)) && findSuccessor();
  if (!successor) return;
  await whileWorking(trial, successor, () => updateAll(trial, [holder]));
  await audit(trial);
}
