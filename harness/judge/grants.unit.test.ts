import { expect, test } from 'vitest';
import { historyOf } from '../testing/histories.ts';
import { judge } from './judge.ts';

const hold = (who, since, t, token?) => [
  { type: 'acquired', who, since, t, token },
  { type: 'releasing', who, t: t + 1 },
];
const verdictOf = (events, header = {}) => judge(historyOf(events.flat(), header)).verdict;

test.each([
  [2, 'ok'],
  [1, 'damaged'],
  [0, 'damaged'],
  [undefined, 'damaged'],
])('after token 1, token %s is %s, if the lock says that tokens rise', (token, verdict) => {
  const events = [hold(0, 0, 1, 1), hold(1, 10, 11, token)];
  expect([verdictOf(events, { tokensRise: true }), verdictOf(events)]).toEqual([verdict, 'ok']);
});

test('a grant that was heard of late may be the earlier one', () => {
  expect(verdictOf([hold(0, 5, 6, 2), hold(1, 0, 20, 1)], { tokensRise: true })).toBe('ok');
});

test.each([
  [12, 13, 'damaged'],
  [9, 13, 'ok'],
  [12, 21, 'ok'],
])('with no majority from 11 to 20, a grant asked for at %i and known at %i is %s', (since, t, verdict) => {
  const fault = (kind, t, more = {}) => [
    { type: 'fault', kind, label: kind, t, ...more },
    { type: 'fired', kind, t: t + 1 },
  ];
  expect(verdictOf([fault('loss', 10, { barsGrants: true }), hold(0, since, t), fault('restart', 20)])).toBe(verdict);
});

test.each([
  [undefined, 'ok'],
  [[1], 'ok'],
  [[0], 'error'],
])('in an outage of %j, an error of contender 1 gives %s', (only, verdict) => {
  const error = { type: 'error', who: 1, since: 11, t: 12, phase: 'acquire', message: 'EIO' };
  expect(verdictOf([hold(0, 0, 1), { type: 'outage', only, t: 10 }, error, { type: 'outage-over', t: 20 }])).toBe(
    verdict,
  );
});

test.each([
  ['later', 1, 7, 3, 'damaged'],
  ['earlier', 0, 3, 7, 'ok'],
])('to refuse the write of the %s of two holders', (_, who, first, second, verdict) => {
  const refusal = { type: 'write-refused', who, t: 20, token: 3 };
  expect(verdictOf([hold(0, 0, 1, first), hold(1, 10, 11, second), refusal])).toBe(verdict);
});
