// Whether a volley was a race at all. If the winner had finished before any rival began, even no lock would have passed.
import { type History, latest } from '../history/events.ts';

/**
 * How many rivals were in the middle of an attempt during the first one that won a volley. Undefined if no volley was
 * won, or if the clocks leave it open whether there was any.
 */
export function countRivals({ header, events }: History): number | undefined {
  const firstVolley = events.findIndex(({ type }) => type === 'volley');
  if (firstVolley < 0) return undefined;
  const attempts = events
    .slice(firstVolley)
    .flatMap((event) => (event.type === 'acquired' || event.type === 'refused' ? [event] : []));
  const [winner] = attempts.filter(({ type }) => type === 'acquired').sort((a, b) => a.t - b.t);
  if (winner?.since === undefined) return undefined;
  const began = winner.since;
  const rivals = attempts.filter(
    (other) =>
      other.who !== winner.who && other.since !== undefined && other.since < latest(winner) && began < latest(other),
  );
  // On another clock, or in another program, each attempt is known only to lie within its bracket, so only an absence is certain.
  return rivals.length > 0 && (winner.by !== undefined || header.external)
    ? undefined
    : new Set(rivals.map(({ who }) => who)).size;
}
