// Grants that can protect nothing, whether or not anything came of them in this trial.
import { type EventOf, eventsOf, type History, latest } from '../history/events.ts';

/** Only a grant that was known before another was asked for is certainly the earlier of the two. */
function describeStaleToken({ header, events }: History): string | undefined {
  if (!header.tokensRise) return undefined;
  const grants = eventsOf({ events }, 'acquired');
  const known = grants.toSorted((a, b) => latest(b) - latest(a));
  let highest: EventOf<'acquired'> | undefined;
  for (const { who, token, since } of grants.toSorted((a, b) => a.since - b.since)) {
    if (token === undefined) return `contender ${who} was granted the lock with no token`;
    for (let earlier = known.at(-1); earlier && latest(earlier) < since; earlier = known.at(-1)) {
      if (!highest || Number(earlier.token) > Number(highest.token)) highest = earlier;
      known.pop();
    }
    if (highest && token <= Number(highest.token)) {
      return `contender ${who} got token ${token} after contender ${highest.who} had got ${highest.token}, so the token cannot fence`;
    }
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

/** A token is there to keep out those who came before, and not those who come after. */
function describeRefusedSuccessor(history: History): string | undefined {
  const grants = eventsOf(history, 'acquired');
  for (const { who, token } of eventsOf(history, 'write-refused')) {
    const own = grants.find((one) => one.who === who && one.token === token);
    const earlier = own && grants.find((one) => latest(one) < own.since && Number(one.token) > Number(token));
    if (earlier) {
      return `contender ${who} got token ${token} after contender ${earlier.who} had got ${earlier.token}, and its write was refused, so the token cannot fence`;
    }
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
  return describeBarredGrant(history) ?? describeStaleToken(history) ?? describeRefusedSuccessor(history);
}
