import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { localHost, openLocalSite } from '../hosts/local-site.ts';
import { lockrace, tempDir, writeLock } from '../testing/cli.ts';
import { advise } from './advice.ts';
import { examine } from './examine.ts';

/** Examines a local folder with `members` standing in for flock. */
function examineWith(members: string, adapt = (site) => site) {
  const site = openLocalSite(tempDir());
  onTestFinished(() => site.close());
  const kernelLocks = [{ name: 'flock', module: writeLock(members) }];
  return examine(adapt(site), { kernelLocks, fileLocks: [], notify() {}, signal: new AbortController().signal });
}

test('on a local disk it recommends flock, and leaves the folder as it was', async () => {
  const dir = tempDir();
  writeFileSync(join(dir, 'mine'), '');
  const { stdout, exitCode } = await lockrace(['doctor', '--dir', dir]);
  for (const name of ['flock', 'fcntl']) expect(stdout).toMatch(RegExp(`${name} +works, and excludes on this host`));
  for (const name of ['O_EXCL', 'mkdir', 'link', 'rename'])
    expect(stdout).toMatch(RegExp(`${name} +one winner in 30 of 30\n`));
  expect(stdout).toMatch(/file times +move in steps of \d/);
  expect(stdout).toMatch(/machine id \w{32}/);
  expect(String(stdout).trim().split('\n').at(-1)).toMatch(/^Recommendation: Use flock\./);
  expect([exitCode, readdirSync(dir)]).toEqual([0, ['mine']]);
});

test.each(['--dir /no/such/folder', '--fs ntfs', '--trials 3'])('doctor %s is refused in one line', async (args) => {
  const { exitCode, stdout, stderr } = await lockrace(`doctor ${args}`);
  expect([exitCode, stdout, stderr]).toEqual([2, '', expect.stringMatching(/^lockrace: .+$/)]);
});

test.each([
  ['no-exclusion', 'tryAcquire: async () => ({ release() {} })'],
  ['error', 'tryAcquire: async () => null'],
  ['error', 'async tryAcquire() { throw new Error("EIO") }'],
])('a kernel lock that gives %s is not recommended: %s', async (result, members) => {
  const findings = await examineWith(members);
  expect([findings.kernelLocks[0].result, advise(findings).lock]).toEqual([result, 'mkdir']);
});

test('hosts that see different folders get no file lock', async () => {
  const other = openLocalSite(tempDir());
  onTestFinished(() => other.close());
  const findings = await examineWith('tryAcquire: async ({ path }) => excl(path)', (site) => ({
    ...site,
    hosts: [site.hosts[0], localHost('other', other.hosts[0].dirPath(''))],
    makeDir: (name) => Promise.all([site.makeDir(name), other.makeDir(name)]),
    pace: { ...site.pace, slackMs: -4900 }, // stops the wait for a change that never shows
  }));
  expect(findings.kernelLocks).toEqual([
    { name: 'flock', result: 'one-host', detail: 'local and other held it at once' },
  ]);
  expect(findings.races.map(({ severalWinners }) => severalWinners)).toEqual([30, 30, 30, 30]);
  expect(findings.staleness[0]).toMatchObject({ stale: true, ended: false });
  expect(advise(findings)).toMatchObject({ recommendation: expect.stringMatching(/^None of/) });
});

test.each(['tryAcquire: async () => null', 'async tryAcquire() { throw new Error("EIO") }'])(
  'a lock that fails with nobody competing is not recommended: %s',
  async (members) => {
    const site = openLocalSite(tempDir());
    onTestFinished(() => site.close());
    const [kernelLocks, fileLocks] = ['flock', 'mkdir'].map((name) => [{ name, module: writeLock(members) }]);
    const findings = await examine(site, { kernelLocks, fileLocks, notify() {}, signal: new AbortController().signal });
    expect(findings.unusableLocks).toMatchObject([{ name: 'mkdir', result: 'error' }]);
    expect(advise(findings).lock).toBe('lease-fenced');
  },
);

test('a worker that dies ends the examination', async () => {
  await expect(examineWith('tryAcquire() { process.exit(7) }')).rejects.toThrow('a worker on local ended: status 7');
});
