import { now } from '../../support/clock.ts';
import { send, waitAtGate } from '../channel.ts';
import { addSleep } from '../sleep-clock.ts';

/**
 * Sends a note, and blocks until its gate opens. A number there says for how much of that time its machine slept.
 * Returns that time, or 0 if the lock's monotonic clock did not stand still for it.
 */
export default function fallAsleep(): number {
  const [start, seenStart] = [now(), performance.now()];
  send(['asleep']);
  const givenMs = Number(waitAtGate());
  const sleptMs = Math.min(now() - start, givenMs || Number.POSITIVE_INFINITY);
  addSleep(sleptMs);
  const lostMs = now() - start - (performance.now() - seenStart);
  return lostMs > sleptMs / 2 ? sleptMs : 0;
}
