// A verdict must not depend on where the user's folders are, or on the user's settings.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { MAIN, readCsv, run, tempDir, writeLock } from '../testing/cli.ts';
import { lacks, works } from '../testing/requires.ts';
import { search } from '../testing/small-locks.ts';

const RACE = 'run --exp race --procs 2 --trials 1';

function folderNamed(name) {
  const folder = join(tempDir(), name);
  mkdirSync(folder);
  return folder;
}

test("a word in the folder's name makes no throw a time limit", async () => {
  const members = `async acquire({ path }) {
    const hold = folder(path) ?? (await sleep(10), folder(path));
    if (hold) return hold;
    throw new Error('corrupt file ' + path);
  }`;
  expect((await search(members, { dir: folderNamed('a busy timeout') })).verdicts).toEqual(['error']);
});

test('--frozen-intrinsics is refused in one line, and no lock is blamed', async () => {
  const env = { NODE_OPTIONS: '--frozen-intrinsics --no-warnings' };
  const { exitCode, stderr } = await run(RACE, ['--locks', writeLock('tryAcquire: ({ path }) => excl(path)')], { env });
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/^lockrace: NODE_OPTIONS has --frozen-intrinsics.*$/)]);
});

describe.skipIf(lacks('flock and mount namespaces', works('unshare', '-Urm', 'flock', '-V')))('{hold} runs', () => {
  const LOCK = ['--locks', 'exec:flock -n {lock} -c {hold}'];

  test('through a shell though TMPDIR has a space', async () => {
    const { trials } = await run(RACE, LOCK, { env: { TMPDIR: folderNamed('my files') } });
    expect(trials).toMatchObject([{ verdict: 'ok' }]);
  });

  test('though TMPDIR is noexec', async () => {
    const out = join(tempDir(), 'run');
    const mounting = ['sh', '-c', 'mount -t tmpfs -o noexec none "$TMPDIR" && exec "$@"', 'sh'];
    const command = [process.execPath, MAIN, ...RACE.split(' '), ...LOCK, '--out', out];
    await execa('unshare', ['-Urm', ...mounting, ...command], { env: { TMPDIR: tempDir() } });
    expect(readCsv(out, 'trials.csv')).toMatchObject([{ verdict: 'ok' }]);
  });
});
