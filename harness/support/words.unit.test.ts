import { expect, test } from 'vitest';
import { UNPRINTABLE } from './words.ts';

test("the unprintable characters are those of Unicode's classes", () => {
  const all = Array.from({ length: 0x11000 }, (_, point) => String.fromCodePoint(point)).join('a');
  const byName = /[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029\uFFFE\uFFFF]+/gu;
  expect(all.match(UNPRINTABLE)).toEqual(all.match(byName));
});
