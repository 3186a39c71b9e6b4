// Which failures in a history are the lock's own, and which the experiment asked for.
import { type EventOf, type History, type HistoryEvent, latest } from '../history/events.ts';
import type { Interval } from './holds.ts';
import { findTimeLimits } from './time-limits.ts';

export interface Failures {
  error?: string;
  unsupported?: string;
  expectedErrors: number;
  waitsGivenUp: number;
}

type Outage = Interval & Pick<EventOf<'outage'>, 'only' | 'isHold'>;

function findOutages(events: readonly HistoryEvent[]): Outage[] {
  const outages: Outage[] = [];
  for (const event of events) {
    if (event.type === 'outage')
      outages.push({ start: event.t, end: Number.POSITIVE_INFINITY, only: event.only, isHold: event.isHold });
    const last = outages.at(-1);
    if (event.type === 'outage-over' && last) last.end = event.t;
  }
  return outages;
}

function explains({ start, end, only, isHold }: Outage, error: EventOf<'error'>): boolean {
  if (isHold && error.mayBeTimeLimit === false) return false;
  return error.since <= end && latest(error) >= start && (only?.includes(error.who) ?? true);
}

function describeExit({ who, code, signal, stderr }: EventOf<'exit'>): string {
  const how = signal ? `died of ${signal}` : `exited with status ${code}`;
  return `contender ${who} ${how} by itself${stderr ? `: ${stderr}` : ''}`;
}

function isExpected({ code, signal }: EventOf<'exit'>, sent: string | undefined, inRelease: boolean): boolean {
  if (sent === 'kill') return signal === 'SIGKILL';
  if (sent === 'handled') return code !== undefined || signal === 'SIGTERM';
  // A library's own exit hook may end the process first, in the way that the signal would have.
  if (sent === 'term') return signal === 'SIGTERM' || code === 143 || (code === 0 && !inRelease);
  return sent !== undefined;
}

export function findFailures({ events }: History): Failures {
  const outages = findOutages(events);
  const timeLimits = findTimeLimits(events);
  const failures: Failures = { expectedErrors: 0, waitsGivenUp: timeLimits.size };
  const signalled = new Map<number | undefined, string>();
  const releasing = new Set<number>();

  for (const event of events) {
    if (event.type === 'fault' && (event.kind === 'kill' || event.kind === 'term'))
      signalled.set(event.who, event.kind);
    else if (event.type === 'discarded') signalled.set(event.who, 'discarded');
    else if (event.type === 'handling' && signalled.get(event.who) === 'term') signalled.set(event.who, 'handled');
    else if (event.type === 'releasing') releasing.add(event.who);
    else if (event.type === 'released') releasing.delete(event.who);
    else if (event.type === 'unsupported') failures.unsupported ??= event.message;
    else if (event.type === 'failed' || event.type === 'hung') failures.error ??= event.message;
    else if (event.type === 'exit') {
      if (!isExpected(event, signalled.get(event.who), releasing.has(event.who)))
        failures.error ??= describeExit(event);
    } else if (event.type === 'error') {
      if (event.phase === 'release') releasing.delete(event.who);
      const inOutage = outages.some((outage) => explains(outage, event));
      if (event.code === 'ELOCKUNSUPPORTED') failures.unsupported ??= event.message;
      else if (event.injected || inOutage || timeLimits.has(event)) failures.expectedErrors++;
      else failures.error ??= `${event.phase} threw: ${event.message}`;
    }
  }
  return failures;
}
