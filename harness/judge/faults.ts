// Whether each fault really happened, and to the contender it was meant for.
import { type EventOf, eventsOf, type History } from '../history/events.ts';
import type { HoldRecord, Interval } from './holds.ts';

type Fault = EventOf<'fault'>;

function tookEffect(fault: Fault, { events }: History): boolean {
  return events.slice(events.indexOf(fault) + 1).some((event) => {
    if (event.type === 'fired') return event.kind === fault.kind && event.who === fault.who;
    if (event.type !== 'exit' || event.who !== fault.who) return false;
    return fault.kind === 'term' || (fault.kind === 'kill' && event.signal === 'SIGKILL');
  });
}

/** On a stalled machine the intended victim can lose the lock before the fault reaches it. */
function hitHolder(fault: Fault, holds: readonly HoldRecord[]): boolean {
  const covers = ({ start, end }: Interval): boolean => start <= fault.t && fault.t <= end;
  const hold = holds.find((one) => one.who === fault.who && covers(one));
  return hold !== undefined && (hold.entitled.some(covers) || hold === holds.findLast(({ start }) => start <= fault.t));
}

/** The reason why some fault does not count, if there is one. */
export function findMisfire(history: History, holds: readonly HoldRecord[]): string | undefined {
  for (const fault of eventsOf(history, 'fault')) {
    if (!tookEffect(fault, history)) return `the fault did not fire: ${fault.label}`;
    if (fault.onHolder && !hitHolder(fault, holds)) return `the victim no longer led at the fault: ${fault.label}`;
  }
  return undefined;
}

export interface Pause {
  /** If the user chose it. */
  lengthMs?: number;
  /** Another contender took the lock before the paused holder was back at work. */
  evicted?: boolean;
}

/** Undefined unless a holder was paused. */
export function judgePause(history: History, holds: readonly HoldRecord[]): Pause | undefined {
  const fault = eventsOf(history, 'fault').find(({ kind, onHolder }) => kind === 'pause' && onHolder);
  if (!fault) return undefined;
  const over = eventsOf(history, 'fired').find(({ kind, who }) => kind === 'pause' && who === fault.who);
  const letGo = eventsOf(history, 'releasing').find(({ who, t }) => who === fault.who && t >= fault.t);
  const end = Math.min(over?.t ?? 0, letGo?.t ?? Number.POSITIVE_INFINITY);
  const evicted = over && holds.some(({ who, start }) => who !== fault.who && start >= fault.t && start < end);
  return { lengthMs: fault.lengthMs, evicted };
}
