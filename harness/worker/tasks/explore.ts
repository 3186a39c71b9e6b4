import { now } from '../../support/clock.ts';
import { labelCall } from '../describe.ts';
import { isBackTo, takeStock } from '../leftovers.ts';
import { keepOrigins } from '../node/intercept/origin.ts';
import { setRemovesAsScript } from '../node/intercept/split.ts';
import { addTap, setScope, watchOutside } from '../node/intercept/steps.ts';
import { ContenderLoop } from '../node/stepping/contender-loop.ts';
import { seedDraws } from '../node/stepping/draws.ts';
import { EventPump } from '../node/stepping/event-pump.ts';
import { Gate } from '../node/stepping/gate.ts';
import { sightOutside } from '../node/stepping/outside.ts';
import type { LoopOptions } from '../node/stepping/protocol.ts';
import { beginSightings } from '../node/stepping/sight.ts';
import { VirtualClock } from '../node/stepping/virtual-clock.ts';
import { warmUp } from '../node/stepping/warm-up.ts';
import type { Session } from '../session.ts';
import { traceTap } from '../taps.ts';
import { TracedPump } from '../traced/traced-pump.ts';
import { optimiseEarly } from '../v8-flags.ts';

/** In a shorter search, or a worker that is soon killed, compiling would cost more than it saves. */
const LONG_SEARCH_SCHEDULES = 100;

let stock: number[] | undefined;
let schedules = 0;

/** Plays this contender's part in one schedule, held before every step. Says whether the worker is fit for another. */
export default async function explore(session: Session, options: LoopOptions): Promise<{ clean: boolean }> {
  const { clockStart, isForeign, isReplay } = options;
  if (options.warmsUp) await warmUp(session);
  if (++schedules === LONG_SEARCH_SCHEDULES) optimiseEarly();
  if (isForeign || !stock) stock = takeStock();
  const clock = clockStart && new VirtualClock(clockStart);
  const gate = new Gate(session, {
    label: isReplay ? labelCall : undefined,
    tellsClock: isReplay,
    clock,
    isExpected: true,
  });
  const pump = new (session.lock.isProgram ? TracedPump : EventPump)(session, gate, clock, options);
  const endSightings = beginSightings();
  Object.assign(session, { isExplored: true, renewsOnTimer: false, isSearched: !isReplay });
  if (clock && isReplay) session.readClock = (): number => now() + clock.skippedMs;
  addTap(gate);
  if (isReplay) addTap(traceTap(session));
  if (isForeign) watchOutside((call) => sightOutside(call, session.context.dir));
  seedDraws(options.rank, options.draws);
  keepOrigins(isReplay);
  setRemovesAsScript(options.isUnranked);
  try {
    const rested = await new ContenderLoop(session, pump, options).run();
    setScope(undefined);
    // After a throw, nothing shows that somebody else's module is as it was.
    const needsCount = isForeign || session.failed;
    return { clean: rested && !(isForeign && session.failed) && (!needsCount || (await isBackTo(stock))) };
  } finally {
    setScope(undefined);
    keepOrigins(false);
    seedDraws();
    endSightings();
    pump.stop();
    clock?.stop();
  }
}
