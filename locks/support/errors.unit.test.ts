import { constants } from 'node:os';
import { getSystemErrorName } from 'node:util';
import { expect, test } from 'vitest';
import { succeeds } from './errors.ts';

test('ESTALE is known in the form that Node gives it', () => {
  const errno = -constants.errno.ESTALE;
  const call = () => {
    throw Object.assign(new Error('stale'), { errno, code: getSystemErrorName(errno) });
  };
  expect(succeeds(call, 'ENOENT', 'ESTALE')).toBe(false);
  expect(() => succeeds(call, 'ENOENT')).toThrow('stale');
});
