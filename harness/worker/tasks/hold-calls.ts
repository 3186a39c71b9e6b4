import { addTap } from '../intercept/steps.ts';
import type { Session } from '../session.ts';
import { Gate } from '../stepping/gate.ts';

/** The runner's commands go on driving the contender, and it stops before each call that they lead to. */
export default function holdCalls(session: Session): void {
  addTap(new Gate(session, { labels: true }));
}
