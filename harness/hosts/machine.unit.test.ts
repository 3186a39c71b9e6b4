import { expect, test } from 'vitest';
import { hashMachineId, isJustFreed, readIdentity } from './machine.ts';

const ID = '0123456789abcdef0123456789abcdef';

function identify(platform, texts, name = 'host') {
  const find = (key) => texts[key] ?? '';
  return readIdentity({ platform, readText: find, readOutput: find, hostname: () => name });
}

test('the machine id is a keyed hash, which depends on nothing else', () => {
  for (const name of ['a', 'b'])
    expect(identify('linux', { '/etc/machine-id': ID }, name).machineId).toBe('db0409c84ad92b69ac15efa44a466dc2');
});

test.each(['', 'uninitialized'])('with the machine id %j, the host name tells hosts apart', (text) => {
  const ids = ['a', 'b'].map((name) => identify('linux', { '/etc/machine-id': text }, name).machineId);
  expect(ids).toEqual(['a', 'b'].map(hashMachineId));
});

test('a Mac is known by its hardware UUID and its boot session', () => {
  const texts = {
    '/usr/sbin/ioreg': '{\n  "IOPlatformSerialNumber" = "C02"\n  "IOPlatformUUID" = "AB-12"\n}',
    '/usr/sbin/sysctl': 'CD-34',
  };
  expect(identify('darwin', texts)).toEqual({ machineId: hashMachineId('AB-12'), bootId: 'CD-34' });
  expect(identify('darwin', {})).toEqual({ machineId: hashMachineId('host'), bootId: 'unknown-boot' });
});

test.each([
  ['few pids have been given out since', { last: 5100 }, true],
  ['many have', { last: 9000 }, false],
  ['they have wrapped round', { last: 400 }, false],
  ['somebody has it again', { last: 5100, stat: '5000 (sh) S' }, false],
  ['there are few pids in all', { last: 5100, most: 6000 }, false],
  ['the system does not say', { last: '', most: '' }, false],
])('a pid counts as just freed or not when %s', (_, { last, most = 32768, stat = '' }, isFree) => {
  const texts = {
    '/proc/loadavg': last && `0.1 0.1 0.1 1/99 ${last}`,
    '/proc/sys/kernel/pid_max': String(most),
    '/proc/5000/stat': stat,
  };
  expect(isJustFreed(5000, (path) => texts[path])).toBe(isFree);
});
