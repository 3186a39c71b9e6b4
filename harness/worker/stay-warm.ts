// V8 takes a process that is mostly asleep for one that has gone idle, and after 8 s shrinks its heap with several full
// collections. In a pool of hundreds those are a tenth of a run's work, and they stall the trials under way.
import { ownTimers } from './leftovers.ts';

/** Most victims are dead by then, and never pay for loading node:v8. On the command line, the flag would slow each start. */
const AFTER_MS = 5000;

export function stayWarm(): void {
  const tune = (): void => (require('node:v8') as typeof import('node:v8')).setFlagsFromString('--no-memory-reducer');
  ownTimers.setTimeout(tune, AFTER_MS).unref();
}
