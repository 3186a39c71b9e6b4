import { keepOrigins } from '../intercept/origin.ts';
import { addTap, setScope, watchOutside } from '../intercept/steps.ts';
import { isBackTo, takeStock } from '../leftovers.ts';
import type { Session } from '../session.ts';
import { ContenderLoop } from '../stepping/contender-loop.ts';
import { seedDraws } from '../stepping/draws.ts';
import { EventPump } from '../stepping/event-pump.ts';
import { Gate } from '../stepping/gate.ts';
import { sightOutside } from '../stepping/outside.ts';
import type { LoopOptions } from '../stepping/protocol.ts';
import { beginSightings } from '../stepping/sight.ts';
import { VirtualClock } from '../stepping/virtual-clock.ts';
import { warmUp } from '../stepping/warm-up.ts';
import { traceTap } from '../taps.ts';

/** Plays this contender's part in one schedule, held before every step. Says whether the worker is fit for another. */
export default async function explore(session: Session, options: LoopOptions): Promise<{ clean: boolean }> {
  const { clockStart, isForeign } = options;
  if (options.warmsUp) await warmUp(session);
  const stock = isForeign ? takeStock() : undefined;
  const clock = clockStart && new VirtualClock(clockStart);
  const gate = new Gate(session, { labels: !clock, clock, isExpected: true });
  const pump = new EventPump(session, gate, clock, options);
  const endSightings = beginSightings();
  Object.assign(session, { isExplored: true, renewsOnTimer: false, reportsAtStops: clock !== undefined });
  addTap(gate);
  if (!clock) addTap(traceTap(session));
  if (isForeign) watchOutside((call) => sightOutside(call, session.context.dir));
  seedDraws(options.rank, options.draws);
  keepOrigins(!clock);
  try {
    const rested = await new ContenderLoop(session, pump, options.firesHeartbeatOnly).run();
    setScope(undefined);
    return { clean: rested && !session.failed && (!stock || (await isBackTo(stock))) };
  } finally {
    setScope(undefined);
    keepOrigins(false);
    seedDraws();
    endSightings();
    pump.stop();
    clock?.stop();
  }
}
