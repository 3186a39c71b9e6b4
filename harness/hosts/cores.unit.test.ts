import { expect, test } from 'vitest';
import { orderCores } from './cores.ts';

test.each([
  ['\t0-1', 1, [1, 0]],
  ['0-2,8,10-11', 8, [8, 10, 11, 0, 1, 2]],
  ['3', 0, [3]],
  ['', 0, []],
])('the cores %j, from %i on', (list, first, cores) => {
  expect(orderCores(list, first)).toEqual(cores);
});
