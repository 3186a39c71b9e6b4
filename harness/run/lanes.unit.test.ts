import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Lanes } from './lanes.ts';

const pace = { leaseMs: 300, slackMs: 0, workers: 240, cores: 2 };
const cellOf = (beginsAlone, hasNoThreshold = true) => ({
  experiment: { beginsAlone },
  lock: { known: { hasNoThreshold } },
  timing: { wedgeAfterMs: 500 },
  procs: 30,
  pace,
});

function fill(cell) {
  const pool = { contenders: 240 };
  const lanes = new Lanes(() => pool);
  const places = [];
  for (let place = lanes.enter(cell); place; place = lanes.enter(cell)) places.push(place);
  return { lanes, places };
}

test.each([
  ['that need their lanes at once', cellOf(false), 8],
  ['that begin alone', cellOf(true), 10],
  ['that begin alone, of a lock that may go stale meanwhile', cellOf(true, false), 8],
])('how many trials %s are let in', (_, cell, count) => {
  expect(fill(cell).places).toHaveLength(count);
});

test('one that began early waits for a lane, and gets it before any other', async () => {
  const { lanes, places } = fill(cellOf(true));
  const admitted = [];
  for (const index of [0, 1]) void places[index].claim().then(() => admitted.push(index));
  await nextTurn();
  expect(admitted).toEqual([]);
  for (let twice = 0; twice < 2; twice++) places[9].vacate();
  await nextTurn();
  expect([admitted, lanes.enter(cellOf(false))]).toEqual([[0], undefined]);
  for (const place of places) place.vacate();
  expect(Array.from({ length: 9 }, () => lanes.enter(cellOf(false))).filter(Boolean)).toHaveLength(8);
});
