import { describe, expect, test } from 'vitest';
import { advise } from './advice.ts';

describe('advice', () => {
  const race = (name, more = {}) => ({ name, rounds: 30, oneWinner: 30, severalWinners: 0, errors: [], ...more });
  const host = (name, more = {}) => ({ name, machineId: name, bootId: name, clockAheadMs: 0, ...more });
  const base = {
    site: { fsType: 'nfs4' },
    hosts: [host('a'), host('b')],
    kernelLocks: [],
    unusableLocks: [],
    races: ['O_EXCL', 'mkdir', 'link', 'rename'].map((name) => race(name)),
    control: race('control', { severalWinners: 1 }),
    timestamps: { stepMs: 4, aheadMs: 0 },
    staleness: [],
  };

  test.each([
    ['mkdir', [], {}],
    [
      'fcntl',
      [],
      {
        kernelLocks: [
          { name: 'flock', result: 'one-host' },
          { name: 'fcntl', result: 'excludes' },
        ],
      },
    ],
    [
      'lease-fenced',
      ['a and b share the machine id whose hash is a. A lock'],
      { hosts: [host('a'), host('b', { machineId: 'a' })] },
    ],
    ['o-excl', [], { races: [race('O_EXCL'), race('mkdir'), race('rename', { errors: ['EPERM'] })] }],
    ['lease-fenced', [], { unusableLocks: [{ name: 'mkdir' }] }],
    ['o-excl', [], { unusableLocks: [{ name: 'mkdir' }, { name: 'lease-fenced' }] }],
    ['mkdir', ['Only one host'], { hosts: [host('a')] }],
    ['mkdir', ['clocks differ by 2 s'], { hosts: [host('a'), host('b', { clockAheadMs: -2000 })] }],
    ['mkdir', ['3 s behind', 'coarse'], { timestamps: { stepMs: 1000, aheadMs: -3000 } }],
    ['mkdir', ['may not have met'], { control: race('control') }],
  ])('%s, with the warnings %j', (lock, warnings, change) => {
    expect(advise({ ...base, ...change })).toMatchObject({
      lock,
      warnings: warnings.map((text) => expect.stringContaining(text)),
    });
  });
});
