import { now } from '../../support/clock.ts';
import { keepOrigins } from '../intercept/origin.ts';
import { addTap, setScope } from '../intercept/steps.ts';
import { isBackTo, takeStock } from '../leftovers.ts';
import type { Session } from '../session.ts';
import { findHiddenCalls, warmUp } from '../stepping/foreign.ts';
import { Gate } from '../stepping/gate.ts';
import { HeldTimers } from '../stepping/held-timers.ts';
import { Player } from '../stepping/player.ts';
import type { Parting, PlayOptions } from '../stepping/protocol.ts';
import { VirtualClock } from '../stepping/virtual-clock.ts';
import { traceTap } from '../taps.ts';

/** Plays this contender's part in one schedule, held before every step. */
export default async function explore(session: Session, { virtualStartMs, foreign }: PlayOptions): Promise<Parting> {
  if (foreign) await warmUp(session);
  const stock = foreign ? takeStock() : undefined;
  const clock = virtualStartMs === undefined ? undefined : new VirtualClock(virtualStartMs);
  const timers = new HeldTimers(clock ? (): number => clock.elapsed() : now);
  const gate = new Gate(session, clock);
  addTap(gate);
  if (!clock) addTap(traceTap(session));
  keepOrigins(!clock);
  try {
    const rested = await new Player(session, gate, timers, clock).play();
    const clean = rested && !session.failed && (!stock || (await isBackTo(stock)));
    return { clean, hidden: foreign ? findHiddenCalls() : undefined };
  } finally {
    setScope(undefined);
    keepOrigins(false);
    timers.stop();
    clock?.stop();
  }
}
