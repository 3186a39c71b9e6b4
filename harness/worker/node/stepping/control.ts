// Takes over all that a lock can learn besides its calls. docs/explore.md lists each way, and how it is met.
import { syncBuiltinESMExports } from 'node:module';
import { hookClocks, hookRareClocks } from './clock-hooks.ts';
import { hookCryptoDraws, hookMathRandom } from './draws.ts';
import { watchEscapes } from './escapes.ts';
import { hookTimers } from './held-timers.ts';
import { hookWatchers } from './held-watchers.ts';

/** What only somebody else's lock needs is costly to load. */
export function takeControl(isForeign: boolean): void {
  hookTimers();
  hookWatchers();
  hookClocks();
  hookMathRandom();
  if (isForeign) {
    hookRareClocks();
    hookCryptoDraws();
    watchEscapes();
  }
  syncBuiltinESMExports();
}
