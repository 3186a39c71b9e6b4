import { expect, test } from 'vitest';
import { MemoryExecutor } from '../../testing/memory.ts';
import { VariationSearch } from '../driver/variation-search.ts';
import { Share } from './share.ts';
import { shrink } from './shrink.ts';
import { trailOf } from './state.ts';

const NO_FAULTS = { procs: 2, rounds: 1, crashes: 0, pauses: 0 };

function* remove() {
  yield ['rmdir', 'lock'];
}

function* claim() {
  return (yield ['mkdir', 'lock']) === 'ok';
}

async function search(acquire, bounds = {}, options = {}) {
  const { plain = false, expires = false, starts = ['free'], plainSteps, share, wants = () => true } = options;
  const found = new Map();
  const offered = [];
  const one = new VariationSearch({
    executor: new MemoryExecutor({ acquire, release: remove }),
    terms: {
      expires,
      leaseMs: 1000,
      renewMs: 300,
      blocking: false,
      pauseMs: 1100,
      wedgeAfterMs: 300,
      hosts: 1,
      plainSteps,
    },
    starts,
    plain,
    share,
    prepare: async () => 2,
    isOver: () => false,
    wants,
    offer(candidate) {
      offered.push(candidate);
      if (!found.has(candidate.flaw)) found.set(candidate.flaw, candidate);
    },
  });
  const all = { ...NO_FAULTS, ...bounds };
  while (!one.hasCovered(all)) await one.searchRung(all, () => false);
  return { found, offered, flaws: [...found.keys()].sort(), schedules: one.scheduler.schedules, states: one.states };
}

test('a sound lock has no flaw until a holder dies', async () => {
  expect((await search(claim, { procs: 3 })).flaws).toEqual([]);
  expect((await search(claim, { crashes: 1 })).flaws).toEqual(['wedged']);
  expect((await search(claim, {}, { starts: ['dead-holder'] })).flaws).toEqual(['wedged']);
});

test('a look and then a claim is a race, and it shrinks to the two looks and the two claims', async () => {
  const { found } = await search(
    function* () {
      if ((yield ['access', 'lock']) === 'ok') return false;
      yield ['mkdir', 'lock'];
      return true;
    },
    { procs: 3 },
  );
  const { state, rules, teacher } = found.get('multi-leader');
  expect(trailOf(await shrink(state, 'multi-leader', rules, teacher))).toHaveLength(2 + 4);
});

test('contenders are not taken to be alike', async () => {
  // Only the order in which the second starts first shows it.
  const { flaws } = await search(function* ({ id }) {
    const isFree = (yield ['mkdir', 'lock']) === 'ok';
    if (id === 'c1' && isFree) yield ['mkdir', 'opened'];
    return isFree || (id === 'c0' && (yield ['access', 'opened']) === 'ok');
  });
  expect(flaws).toContain('multi-leader');
});

test('a holder whose lease has run out is no second leader, unless the lock does not expire', async () => {
  function* stealLate({ now }) {
    if (yield* claim()) return yield* claimAt(now);
    return now() >= 1000 && (yield ['access', 'early']) === 'ok' && (yield ['mkdir', 'stolen']) === 'ok';
  }
  function* claimAt(now) {
    if (now() < 1000) yield ['mkdir', 'early'];
    return true;
  }
  expect((await search(stealLate, { pauses: 1 }, { expires: true })).flaws).not.toContain('multi-leader');
  expect((await search(stealLate, { pauses: 1 })).flaws).toContain('multi-leader');
});

test('plain enumeration reaches the same states and flaws when it keeps only its latest steps', async () => {
  function* busy({ id }) {
    yield ['access', id];
    return yield* claim();
  }
  const run = (plainSteps) => search(busy, { crashes: 1 }, { plain: true, plainSteps });
  const [all, few] = [await run(Number.POSITIVE_INFINITY), await run(40)];
  expect(all.states).toBeGreaterThan(500);
  expect([few.flaws, few.states]).toEqual([['wedged'], all.states]);
});

test('calls on names of their own cost far fewer schedules than plain enumeration', async () => {
  function* busy({ id }) {
    for (const op of ['mkdir', 'access', 'rmdir']) yield [op, id];
    return yield* claim();
  }
  const [reduced, plain] = [await search(busy), await search(busy, {}, { plain: true })];
  expect([reduced.flaws, plain.flaws]).toEqual([[], []]);
  expect(reduced.schedules * 10).toBeLessThan(plain.schedules);
});

test.each([2, 3, 8])('%i shares have every schedule between them, though only one wants wedges', async (count) => {
  function* careless({ id }) {
    for (const name of [id, 'lock']) yield ['access', name];
    yield ['mkdir', 'lock'];
    return true;
  }
  const racesOf = async (options) => {
    const { offered } = await search(
      careless,
      { crashes: 1 },
      { plain: true, starts: ['free', 'dead-holder'], ...options },
    );
    return offered
      .filter(({ flaw }) => flaw === 'multi-leader')
      .map(({ state }) => JSON.stringify(trailOf(state).map(({ move }) => move)));
  };
  const whole = await racesOf({});
  const shares = Array.from({ length: count }, (_, index) => new Share(index, count));
  const parts = [];
  for (const share of shares) parts.push(await racesOf({ share, wants: () => share === shares[0] }));
  expect(parts.flat().sort()).toEqual(whole.sort());
  expect(parts.filter(({ length }) => length > 0).length).toBeGreaterThan(count / 2);
  for (const share of shares) expect(share.parts).toEqual(shares[0].parts);
});
