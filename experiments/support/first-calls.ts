import { type EventOf, eventsOf, type History, type Phase } from '../../harness/history/events.ts';

/** The calls of a contender's first `phase`, in the order in which they began. Numbering starts again with each repeat. */
export function firstCalls(history: History, who: number, phase: Phase): EventOf<'call'>[] {
  const calls = eventsOf(history, 'call').filter((call) => call.who === who && call.phase === phase);
  const repeat = calls.findIndex((call, position) => calls.findIndex(({ index }) => index === call.index) < position);
  return calls.slice(0, repeat < 0 ? undefined : repeat).sort((a, b) => a.index - b.index);
}
