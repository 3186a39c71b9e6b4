import { expect, test } from 'vitest';
import { exactInterval } from './interval.ts';

test.each([
  [0, 30, 0, 0.1157],
  [3, 30, 0.0211, 0.2653],
  [30, 30, 0.8843, 1],
  [500, 1000, 0.4685, 0.5315],
])('%i of %i', (count, total, low, high) => {
  expect(exactInterval(count, total)).toEqual([expect.closeTo(low, 4), expect.closeTo(high, 4)]);
});
