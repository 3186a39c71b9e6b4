// A waiter that gives up beside a holder whom an experiment keeps in place has only been refused.
import type { EventOf, HistoryEvent } from '../history/events.ts';

const ENDS_HOLD = ['releasing', 'lost', 'exit'];

function isBesideHolder({ t }: EventOf<'error'>, events: readonly HistoryEvent[]): boolean {
  const holders = new Set<number | undefined>();
  let hasFault = false;
  for (const event of events.filter((one) => one.t <= t)) {
    hasFault ||= event.type === 'fault';
    if (event.type === 'acquired') holders.add(event.who);
    else if ('who' in event && ENDS_HOLD.includes(event.type)) holders.delete(event.who);
  }
  return hasFault && holders.size > 0;
}

function withoutNumbers({ message }: EventOf<'error'>): string {
  return message.replace(/[\d.]+/g, '');
}

/** A limit that was seen to run out so may also do that just after the holder has gone. */
export function isTimeLimit(error: EventOf<'error'>, events: readonly HistoryEvent[]): boolean {
  if (!error.mayBeTimeLimit) return false;
  const isAlike = (one: HistoryEvent): one is EventOf<'error'> =>
    one.type === 'error' && one.mayBeTimeLimit === true && withoutNumbers(one) === withoutNumbers(error);
  return events.filter(isAlike).some((one) => isBesideHolder(one, events));
}
