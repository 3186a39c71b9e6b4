import type { Session } from '../session.ts';
import { setWallClockOffset } from '../wall-clock.ts';

/** Says whether the lock's clock did move. */
export default function skew(_: Session, offsetMs: number): boolean {
  setWallClockOffset(0);
  const before = Date.now();
  setWallClockOffset(offsetMs);
  return Math.abs(Date.now() - before - offsetMs) < Math.abs(offsetMs) / 2;
}
