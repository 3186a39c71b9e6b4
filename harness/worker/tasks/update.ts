// One update of the protected resource, whole or in two halves.
import { send, waitAtGate } from '../channel.ts';
import type { Session } from '../session.ts';
import { beginUpdate } from '../work.ts';

export interface UpdateOrder {
  /** `blocked` does both halves, and between them sends a note and blocks the worker until its gate opens. */
  part: 'whole' | 'read' | 'write' | 'blocked';
  fenced: boolean;
  /** Once the gate opens, it releases in place of writing. */
  releases?: boolean;
}

const unfinished = new WeakMap<Session, () => void>();

/** False if the contender did not hold at the check. */
export default async function update(session: Session, { part, fenced, releases }: UpdateOrder): Promise<boolean> {
  const write = part === 'write' ? unfinished.get(session) : beginUpdate(session, fenced);
  if (!write) return false;
  if (part === 'blocked') {
    send(['checked']);
    waitAtGate();
  }
  if (part === 'read') unfinished.set(session, write);
  else if (releases) await session.release();
  else write();
  return true;
}
