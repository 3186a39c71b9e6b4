import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { isRunning, lockrace, MAIN, readCsv, tempDir, writeLock } from '../testing/cli.ts';
import { lacks, works } from '../testing/requires.ts';

const PATIENTLY = { timeout: 120_000 };

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
  ['SIGKILL', undefined],
] as const)('%s leaves whole, partial results, and no stopped or spinning worker', async (signal, status) => {
  const [pids, dir, out] = [tempDir(), tempDir(), tempDir()];
  const lock = writeLock(`async tryAcquire({ id }) {
    fs.writeFileSync('${pids}/' + process.pid, '');
    if (id.startsWith('c0')) process.kill(process.pid, 'SIGSTOP');
    for (;;);
  }`);
  const runner = lockrace(
    `--exp race --trials 5 --procs 2 --wedge-after 10m --locks o-excl,${lock} --dir ${dir} --out ${out}`,
  );
  await expect.poll(() => readdirSync(pids), PATIENTLY).toHaveLength(2);
  runner.kill(signal);
  expect((await runner).exitCode).toBe(status);

  await expect.poll(() => readdirSync(pids).map(Number).filter(isRunning), PATIENTLY).toEqual([]);
  await expect.poll(() => readdirSync(dir), PATIENTLY).toEqual([]);
  expect(readCsv(out, 'trials.csv').map((row) => row.verdict)).toEqual(['ok']);
  expect(readCsv(out, 'summary.csv')).toMatchObject([{ trials: '1', partial: 'true' }]);
  expect(JSON.parse(readFileSync(join(out, 'manifest.json'), 'utf8')).status).toBe('partial');
});

describe.skipIf(lacks('mount namespaces', works('unshare', '-Urm', 'true')))('a full disk', () => {
  test('is one clear error, and keeps the finished trials', async () => {
    const [small, copy] = [tempDir(), tempDir()];
    const script =
      'mount -t tmpfs -o size=200k none "$1" && "$3" "$4" --exp race --locks o-excl --procs 2 --trials 999 --out "$1"; s=$?; cp -r "$1"/. "$2"; exit $s';
    const { exitCode, stderr } = await execa(
      'unshare',
      ['-Urm', 'sh', '-c', script, 'sh', small, copy, process.execPath, MAIN],
      { reject: false },
    );
    expect([exitCode, stderr.split('\n').at(-1)]).toEqual([3, expect.stringContaining('the disk is full')]);
    const saved = readCsv(copy, 'trials.csv').length;
    expect(saved).toBeGreaterThan(0);
    expect(readCsv(copy, 'summary.csv')).toMatchObject([{ trials: String(saved), partial: 'true' }]);
  });
});
