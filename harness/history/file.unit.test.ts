import { expect, test } from 'vitest';
import { historyOf } from '../testing/histories.ts';
import { formatHistory } from './file.ts';
import { parseHistory } from './parse.ts';

const text = formatHistory(historyOf([{ type: 'deadline', t: 1 }]));

test('a history cut short anywhere is refused by name', () => {
  for (let length = 0; length < text.length - 1; length++) {
    expect(() => parseHistory(text.slice(0, length), 'a.jsonl')).toThrow(/^a\.jsonl is cut short/);
  }
});

test('a newer format is refused, and Windows line ends are not', () => {
  expect(() => parseHistory(text.replace('"version":1', '"version":2'), 'a.jsonl')).toThrow(/a\.jsonl has format 2/);
  expect(parseHistory(text.replaceAll('\n', '\r\n'), 'a.jsonl')).toEqual(parseHistory(text, 'a.jsonl'));
});

test.each([
  [{ type: 'acquired', t: 1, who: 0 }, 'since'],
  [{ type: 'releasing', t: 1, who: '0' }, 'who'],
  [{ type: 'fault', t: 1, kind: 'kill', onHolder: 'false' }, 'onHolder'],
  [{ type: 'resource', t: 1, who: 0, writes: [{ value: null }] }, 'writes.0.value'],
  [{ type: 'from-the-future', t: null }, 't'],
  [{ t: 1 }, 'type'],
])('%j is refused in one line that names %s', (event, field) => {
  const damaged = formatHistory(historyOf([{ type: 'deadline', t: 1 }, event]));
  expect(() => parseHistory(damaged, 'a.jsonl')).toThrow(RegExp(`^a.jsonl is damaged at line 3: ${field}: .+$`));
});

test('a damaged header is refused', () => {
  const damaged = text.replace('"expires":false', '"expires":"no"');
  expect(() => parseHistory(damaged, 'a.jsonl')).toThrow('a.jsonl is damaged at line 1: expires: ');
});

test('unknown events and fields are kept', () => {
  const events = [
    { type: 'constructor', t: 1, who: 'all' },
    { type: 'acquired', t: 2, who: 0, since: 1, thread: 7 },
  ];
  const history = historyOf(events, { colour: 'red' });
  expect(parseHistory(formatHistory(history), 'a.jsonl')).toEqual(history);
});
