import { appendFileSync, cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lockrace, readCsv, run, tempDir, writeLock } from '../testing/cli.ts';
import { editManifest, readAll, report } from '../testing/folders.ts';

const SMALL = '--exp race --procs 2 --trials 2';

async function expectRefusal(dirs: string[], message: RegExp) {
  const { exitCode, stderr, out } = await run('merge', dirs);
  expect([exitCode, stderr.split('\n'), existsSync(out)]).toEqual([2, [expect.stringMatching(message)], false]);
}

test('runs that are alike become one sample, in which each trial keeps its seed', async () => {
  const [a, b] = [await run(`${SMALL} --locks o-excl`), await run(`${SMALL} --locks o-excl,mkdir`)];
  const before = [a, b].map(({ out }) => readAll(out));
  const merged = await run('merge', [a.out, b.out]);
  expect(merged.exitCode, merged.stderr).toBe(0);
  const rest = ({ trial: _, history: __, ...row }) => row;
  expect(merged.trials.map(rest)).toEqual([...a.trials, ...b.trials].map(rest));
  expect(merged.trials.filter(({ lock }) => lock === 'o-excl').map(({ trial }) => trial)).toEqual(['1', '2', '3', '4']);
  expect(merged.summary).toMatchObject([
    { lock: 'o-excl', trials: '4', partial: 'false' },
    { lock: 'mkdir', trials: '2' },
  ]);
  expect([a, b].map(({ out }) => readAll(out))).toEqual(before);
  expect((await report(merged.out)).markdown).toContain(b.manifest().command);

  await expectRefusal([merged.out, b.out], /the same run/);
  expect((await lockrace(['resume', merged.out])).stderr).toContain('which was merged');
  expect(readCsv(merged.out, 'trials.csv')).toHaveLength(6);
});

test('a killed run that has lost a history is refused, though its manifest has no count', async () => {
  const [a, b] = [await run(`${SMALL} --locks o-excl`), await run(`${SMALL} --locks o-excl`)];
  editManifest(a.out, (manifest) => Object.assign(manifest, { status: 'partial', finishedTrials: 0 }));
  rmSync(join(a.out, a.trials[0].history));
  await expectRefusal([a.out, b.out], /has lost a history/);
});

test('what is not alike is refused by name', async () => {
  const lock = writeLock('tryAcquire: async ({ path }) => excl(path)');
  const another = async (flags = '') => (await run(`${SMALL} --locks ${lock} ${flags}`.trim())).out;
  const first = await another();
  await expectRefusal([first, await another('--lease 600ms')], /the lease differs \(300 ms in the first, 600 ms/);
  await expectRefusal([first, await another('--watch 20ms')], /the watch interval differs/);
  await expectRefusal([first, await another('--lock-option a=b')], /--lock-option for mine differs/);

  const copy = join(tempDir(), 'copy');
  cpSync(first, copy, { recursive: true });
  await expectRefusal([first, copy], /the same run/);
  editManifest(copy, (manifest) => Object.assign(manifest, { id: 'other', kernel: 'Linux 2.6', judgeVersion: 99 }));
  await expectRefusal([first, copy], /version of the judge differs.*the kernel differs/);

  appendFileSync(lock, '// changed');
  await expectRefusal([first, await another()], /the source of the lock mine differs/);
});
