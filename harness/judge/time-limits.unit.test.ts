import { expect, test } from 'vitest';
import { historyOf } from '../testing/histories.ts';
import { findFailures } from './errors.ts';

const GIVES_UP = { type: 'error', who: 1, since: 100, t: 400, phase: 'acquire', message: 'timed out' };
const held = (t, who = 0) => ({ type: 'acquired', who, since: t, t });
const freed = (t, who = 0) => ({ type: 'released', who, t });
const fault = (kind, t, who = 0) => ({ type: 'fault', kind, label: kind, who, t });
const died = (signal, t) => ({ type: 'exit', who: 0, signal, t });
const failuresAfter = (events, mayBeTimeLimit = true) =>
  findFailures(historyOf([...events, { ...GIVES_UP, mayBeTimeLimit }]));

test.each([
  ['beside a holder', [held(0)]],
  ['on a lock that was freed after its last look', [held(0), freed(250)]],
  ['while others take turns', [held(0), freed(110), held(120, 2), freed(390, 2)]],
  ["on a dead holder's lock", [held(0), fault('kill', 50), died('SIGKILL', 51)]],
  ['on the lock of one that SIGTERM ended before it could release', [held(0), fault('term', 5), died('SIGTERM', 6)]],
  ['on what one left that died in mid-acquire', [fault('kill', 50), died('SIGKILL', 51)]],
  ['on a lock that its holder has lost', [held(0), { type: 'lost', who: 0, since: 9, t: 10 }]],
  ['after it has stood still', [held(0), fault('pause', 105, 1), freed(110), held(111), freed(112)]],
])('a waiter may give up %s', (_, events) => {
  expect(failuresAfter(events)).toEqual({ expectedErrors: 1, waitsGivenUp: 1 });
});

test.each([
  ['nobody has had', []],
  ['was freed early in its wait', [held(0), freed(120)]],
  ['was released on SIGTERM', [held(0), fault('term', 105), freed(110), died('SIGTERM', 111)]],
  ['has been recovered and freed', [held(0), fault('kill', 5), died('SIGKILL', 6), held(20, 2), freed(30, 2)]],
])('to give up on a lock that %s is an error', (_, events) => {
  expect(failuresAfter(events)).toEqual({ expectedErrors: 0, waitsGivenUp: 0, error: 'acquire threw: timed out' });
});

test('a waiter may give up beside a winner whose acquire() has yet to return', () => {
  const events = [
    { ...GIVES_UP, mayBeTimeLimit: true },
    { ...held(450), since: 90 },
  ];
  expect(findFailures(historyOf(events))).toEqual({ expectedErrors: 1, waitsGivenUp: 1 });
});

test('any other throw beside a holder is an error', () => {
  expect(failuresAfter([held(0)], false).error).toBe('acquire threw: timed out');
});
