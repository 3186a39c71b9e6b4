import fc from 'fast-check';
import { expect, test } from 'vitest';
import { historyOf } from '../testing/histories.ts';
import { judgeTraffic } from './traffic.ts';

test('an overtake is a grant ahead of someone known to be waiting before it was even asked for', () => {
  const waits = fc.array(fc.tuple(fc.nat(20), fc.nat(5), fc.nat(20)), { minLength: 1, maxLength: 10 });
  fc.assert(
    fc.property(waits, (lengths) => {
      const times = lengths.map(([began, toQueue, toGrant]) => [began, began + toQueue, began + toQueue + toGrant]);
      const events = times.flatMap((own, who) =>
        ['wanting', 'queued', 'acquired'].map((type, n) => ({ type, who, t: own[n] })),
      );
      const jumpers = times.filter(([began, , granted]) =>
        times.some(([, queued, later]) => queued < began && later > granted),
      );
      expect(judgeTraffic(historyOf(events)).overtakes).toBe(jumpers.length);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('with nobody known to be waiting, fairness is unknown and not perfect', () => {
  const events = [
    { type: 'wanting', who: 0, t: 0 },
    { type: 'acquired', who: 0, t: 1 },
  ];
  expect(judgeTraffic(historyOf(events))).toMatchObject({ acquisitions: 1, overtakes: undefined });
});
