import { type HeldContender, runUpTo } from '../calls/held-contender.ts';
import type { CallRecord } from '../history/events.ts';
import type { Contender } from './contender.ts';
import type { Trial } from './trial.ts';

/** Runs `action`, and has `contender`, which is `held`, stop just after the `index`th call of its `phase`. Returns that call. */
export async function stopAfter(
  trial: Trial,
  contender: Contender,
  held: HeldContender,
  { phase, index }: Pick<CallRecord, 'phase' | 'index'>,
  action: () => Promise<unknown>,
): Promise<CallRecord> {
  const reaching = runUpTo(held, (stop) => stop.phase === phase && stop.index === index).then(({ thread }) =>
    held.step(thread, { do: 'run', thenStop: true }),
  );
  await trial.ask([contender], phase, () => Promise.race([reaching, action()]));
  // A lock that waits or renews by itself may get there after `action` has returned.
  const isOver = (): boolean => contender.heldAt !== undefined || contender.holds === (phase === 'acquire');
  await trial.until(isOver, trial.timing.wedgeAfterMs);
  return contender.heldAt ?? trial.misfire(`a fault in ${phase} after call ${index}, which was never made`);
}
