import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lockrace, run, writeLock } from '../testing/cli.ts';
import { hashMachineId, readIdentity } from './machine.ts';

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

const raw = existsSync('/etc/machine-id') ? readFileSync('/etc/machine-id', 'utf8').trim() : '';

describe.runIf(raw.length === 32)('the raw machine id', () => {
  test.each(['doctor', 'doctor --json'])('is not printed by %s', async (args) => {
    const { stdout } = await lockrace(args);
    expect([stdout.includes(hashMachineId(raw)), stdout.includes(raw)]).toEqual([true, false]);
  });

  test.each([
    ['run --exp race --trials 1 --procs 2', "fs.rmdirSync(path + '.' + id)"],
    ['run --exp race --trials 1 --procs 2', "fs.writeSync(2, 'on ' + id); process.exit(1)"],
    ['explore', "fs.writeFileSync(path + '.' + id, id); return { release() {} }"],
  ])('is not printed or saved by %s, when a lock reads it and does %s', async (args, body) => {
    const prelude = "const id = fs.readFileSync('/etc/machine-id', 'utf8').trim();";
    const lock = writeLock(`async tryAcquire({ path }) { ${body} }`, prelude);
    const { out, stdout, stderr } = await run(args, ['--locks', lock]);
    const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const all = [stdout, stderr, ...files.map((file) => readFileSync(join(file.parentPath, file.name)))].join();
    expect(all).toMatch(/<machine>|lock\.\*/);
    expect(all.includes(raw)).toBe(false);
  });
});
