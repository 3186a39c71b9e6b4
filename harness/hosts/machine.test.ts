import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lockrace, run, writeLock } from '../testing/cli.ts';
import { hashMachineId } from './machine.ts';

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
