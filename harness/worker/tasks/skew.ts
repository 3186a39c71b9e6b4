import type { Session } from '../session.ts';
import { setWallClockOffset } from '../wall-clock.ts';

export default function skew(session: Session, { offsetMs }: { offsetMs: number }): void {
  setWallClockOffset(0);
  const before = Date.now();
  setWallClockOffset(offsetMs);
  const shifted = Math.abs(Date.now() - before - offsetMs) < Math.abs(offsetMs) / 2;
  if (shifted) session.report({ type: 'fired', kind: 'skew' });
}
