// The contender's next holds are never renewed, so each lasts one lease.
import type { Session } from '../session.ts';

export default function skipRenewals(session: Session): void {
  session.renewsOnTimer = false;
}
