// Which failures in a history are the lock's own, and which the experiment asked for.
import { type EventOf, type History, type HistoryEvent, latest } from '../history/events.ts';
import type { Interval } from './holds.ts';

export interface Failures {
  error?: string;
  unsupported?: string;
  expectedErrors: number;
}

function findOutages(events: readonly HistoryEvent[]): Interval[] {
  const outages: Interval[] = [];
  for (const event of events) {
    if (event.type === 'outage') outages.push({ start: event.t, end: Number.POSITIVE_INFINITY });
    const last = outages.at(-1);
    if (event.type === 'outage-over' && last) last.end = event.t;
  }
  return outages;
}

function describeExit({ who, code, signal, stderr }: EventOf<'exit'>): string {
  const how = signal ? `died of ${signal}` : `exited with status ${code}`;
  return `contender ${who} ${how} by itself${stderr ? `: ${stderr}` : ''}`;
}

export function findFailures({ events }: History): Failures {
  const outages = findOutages(events);
  const failures: Failures = { expectedErrors: 0 };
  const signalled = new Map<number | undefined, string>();

  for (const event of events) {
    if (event.type === 'fault' && (event.kind === 'kill' || event.kind === 'term'))
      signalled.set(event.who, event.kind);
    else if (event.type === 'discarded') signalled.set(event.who, 'discarded');
    else if (event.type === 'unsupported') failures.unsupported ??= event.message;
    else if (event.type === 'failed' || event.type === 'hung') failures.error ??= event.message;
    else if (event.type === 'exit') {
      const sent = signalled.get(event.who);
      if (!sent || (sent === 'kill' && event.signal !== 'SIGKILL')) failures.error ??= describeExit(event);
    } else if (event.type === 'error') {
      const inOutage = outages.some(({ start, end }) => event.since <= end && latest(event) >= start);
      if (event.code === 'ELOCKUNSUPPORTED') failures.unsupported ??= event.message;
      else if (event.injected || inOutage) failures.expectedErrors++;
      else failures.error ??= `${event.phase} threw: ${event.message}`;
    }
  }
  return failures;
}
