// On SIGTERM a worker lets go of its lock and exits, as a careful program would.
import { now } from '../support/clock.ts';
import { currentSession } from './commands.ts';
import { expectsWake, ownTimers } from './leftovers.ts';

/** Well within the time after which it has hung. */
const HANDLER_MS = 3000;
const POLL_MS = 5;

export async function onTerminate(): Promise<void> {
  const session = currentSession();
  const hasOwnHandler = !session?.lock.isProgram && process.listenerCount('SIGTERM') > 1;
  if (hasOwnHandler) session?.report({ type: 'handling' });
  await session?.leave();
  // That handler may be in the middle of a release of its own.
  for (const deadline = now() + HANDLER_MS; hasOwnHandler && now() < deadline; ) {
    await new Promise((done) => ownTimers.setTimeout(done, POLL_MS).unref());
    if (!expectsWake()) break;
  }
  process.exit(0);
}
