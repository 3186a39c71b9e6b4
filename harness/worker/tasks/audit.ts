import { unseen } from '../node/intercept/steps.ts';
import type { Session } from '../session.ts';
import { resourceOf } from '../work.ts';

/** Puts what the protected resource holds into the history. */
export default function audit(session: Session): true {
  session.report({ type: 'resource', writes: unseen(() => resourceOf(session).audit()) });
  return true;
}
