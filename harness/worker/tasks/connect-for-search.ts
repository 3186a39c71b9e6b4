import { opOfCall } from '../describe.ts';
import { ownTimers } from '../leftovers.ts';
import { addTap, type NodeCall } from '../node/intercept/steps.ts';
import { isBusyElsewhere } from '../node/stepping/escapes.ts';
import { sight } from '../node/stepping/sight.ts';
import { warmUp } from '../node/stepping/warm-up.ts';
import type { Session } from '../session.ts';

/** The calls of `connect` are no steps, so they are noticed. It comes last, since a module may keep only one connection. */
export default async function connectForSearch(session: Session, { warmsUp }: { warmsUp: boolean }): Promise<void> {
  if (warmsUp) await warmUp(session);
  const folders = new Set([session.context.dir]);
  const before = (call: NodeCall): undefined => {
    const op = opOfCall(call);
    if (op === 'mkdir') folders.add(call.path);
    sight((op === 'mkdir' || op === 'stat') && folders.has(call.path) ? 'connect folders' : 'connect calls');
  };
  const removeTap = addTap({ before });
  await session.connect();
  // It may have left calls under way.
  while (isBusyElsewhere()) await new Promise((done) => ownTimers.setTimeout(done, 1));
  removeTap();
}
