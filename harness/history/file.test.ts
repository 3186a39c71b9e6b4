import { expect, test } from 'vitest';
import { historyOf } from '../testing/histories.ts';
import { formatHistory, parseHistory } from './file.ts';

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
