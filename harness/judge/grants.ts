// Grants that can protect nothing, whether or not anything came of them in this trial.
import { type EventOf, eventsOf, type History, latest } from '../history/events.ts';

type Grant = EventOf<'acquired'>;

/** Each grant, with the one of highest token among those that were known before it was asked for, and so are earlier. */
function* pairWithEarlier(history: History): Generator<[grant: Grant, highest: Grant | undefined]> {
  const grants = eventsOf(history, 'acquired');
  const known = grants.toSorted((a, b) => latest(b) - latest(a));
  let highest: Grant | undefined;
  for (const grant of grants.toSorted((a, b) => a.since - b.since)) {
    for (let earlier = known.at(-1); earlier && latest(earlier) < grant.since; earlier = known.at(-1)) {
      if (highest?.token === undefined || Number(earlier.token) > highest.token) highest = earlier;
      known.pop();
    }
    yield [grant, highest];
  }
}

/** A token is there to keep out those who came before. Unless it must rise, it is unsound once it keeps out a successor. */
function describeStaleToken(history: History): string | undefined {
  const { tokensRise } = history.header;
  const refusals = eventsOf(history, 'write-refused');
  if (!tokensRise && refusals.length === 0) return undefined;
  for (const [{ who, token }, highest] of pairWithEarlier(history)) {
    if (tokensRise && token === undefined) return `contender ${who} was granted the lock with no token`;
    const got = `contender ${who} got token ${token} after contender ${highest?.who} had got ${highest?.token}`;
    const rise = Number(token) - Number(highest?.token);
    if (tokensRise && rise <= 0) return `${got}, so the token cannot fence`;
    if (rise < 0 && refusals.some((one) => one.who === who && one.token === token))
      return `${got}, and its write was refused, so the token cannot fence`;
  }
  return undefined;
}

function describeBarredGrant({ events }: History): string | undefined {
  const faults = eventsOf({ events }, 'fault');
  for (const [index, fault] of faults.entries()) {
    if (!fault.barsGrants) continue;
    const fired = eventsOf({ events: events.slice(events.indexOf(fault)) }, 'fired').find(
      (one) => one.kind === fault.kind,
    );
    const end = faults[index + 1]?.t ?? Number.POSITIVE_INFINITY;
    const grant = fired && eventsOf({ events }, 'acquired').find((one) => one.since > fired.t && latest(one) < end);
    if (grant) return `contender ${grant.who} was granted the lock after ${fault.label}, when no grant could be kept`;
  }
  return undefined;
}

/** Undefined unless a hold was lost as soon as it was given, with no pause or outage to explain that. */
export function describeVoidGrant(history: History): string | undefined {
  const wasDisturbed = history.events.some(
    (one) => one.type === 'outage' || (one.type === 'fault' && one.kind === 'pause'),
  );
  const loss = wasDisturbed ? undefined : eventsOf(history, 'lost').find(({ atOnce }) => atOnce);
  return (
    loss &&
    `after a wait, acquire() gave contender ${loss.who} a hold that renew() at once found lost, so it may have given the lock twice; test it through a tryAcquire()`
  );
}

export function describeUnsoundGrant(history: History): string | undefined {
  return describeBarredGrant(history) ?? describeStaleToken(history);
}
