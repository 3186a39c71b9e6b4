// Real processes that are told they are on another system. This tests lockrace's decisions, not that system.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { packageRoot } from './support/package.ts';
import { lockrace, readCsv, run, writeLock, writeTemp } from './testing/cli.ts';
import { withSlashes } from './worker/paths.ts';

/** The runner keeps its `process.platform`, by which its libraries choose how to start a process. */
function posingAs(platform, type) {
  const preload = writeTemp(
    'pose.cjs',
    `require('node:os').type = () => '${type}';
    require('node:module').syncBuiltinESMExports();
    if (/cached-main/.test(process.argv[1])) Object.defineProperty(process, 'platform', { value: '${platform}' });`,
  );
  return { env: { NODE_OPTIONS: `--require "${preload}"` } };
}

const outcomes = (trials, column) => [...new Set(trials.map((row) => `${row[column]} ${row.verdict}`))].sort();
const doctor = async (options) => JSON.parse((await lockrace('doctor --json', options)).stdout);
const program = (prefix) => `cmd:${prefix}sh ${writeTemp('lock.sh', 'echo lockrace 1; cat >/dev/null')}`;

describe.runIf(process.platform === 'linux')('as macOS', () => {
  const mac = () => posingAs('darwin', 'Darwin');

  test('the host-identity locks outlive a dead holder, and wait for a stopped one', async () => {
    const { trials } = await run('--locks mkdir,queue --exp kill,pause --trials 1 --procs 3', [], mac());
    expect(outcomes(trials, 'lock')).toEqual(['mkdir ok', 'queue ok']);
  });

  test("doctor tries Apple's library, and falls back on a lock that runs", async () => {
    const { kernelLocks, unusableLocks, lock } = await doctor(mac());
    expect(kernelLocks[0].detail).toMatch(/libSystem|koffi/);
    expect([unusableLocks, lock]).toEqual([[], 'mkdir']);
  });

  test("a program that leaves the worker's group is found", async () => {
    const { trials } = await run('--exp kill --trials 1 --procs 2 --locks', [program('setsid ')], mac());
    expect(trials).toMatchObject([{ verdict: 'unsupported', detail: expect.stringContaining('process group') }]);
    const lock = `cmd:sh ${join(packageRoot, 'docs/examples/flock.sh')}`;
    const stayer = await run('--exp race --trials 1 --procs 2 --locks', [lock], mac());
    expect(stayer.trials).toMatchObject([{ verdict: 'ok' }]);
  });

  test('a search does not vouch for a lock that works through a child process', async () => {
    const lock = writeLock(
      "async tryAcquire({ path }) { execFileSync('true'); return excl(path) }",
      "import { execFileSync } from 'node:child_process';",
    );
    const { out } = await run('explore --locks', [lock], mac());
    expect(outcomes(readCsv(out, 'explore.csv'), 'lock')).toEqual(['mine unsupported']);
  });
});

describe.runIf(process.platform === 'linux')('as Windows', () => {
  const windows = () => posingAs('win32', 'Windows_NT');

  test('what needs SIGTERM or SIGSTOP is unsupported, and the rest runs', async () => {
    const { trials } = await run('--locks o-excl --exp race,term,errno,pause --trials 4 --procs 2', [], windows());
    const pauses = trials.filter(({ experiment }) => experiment === 'pause');
    const others = trials.filter((row) => !pauses.includes(row));
    expect(outcomes(others, 'experiment')).toEqual(['errno unsupported', 'race ok', 'term unsupported']);
    expect(outcomes(pauses, 'variant')).toEqual([
      'blocked event loop ok',
      'late release unsupported',
      'stopped unsupported',
      'stuck with heartbeat ok',
    ]);
  });

  test('soak only kills, and says so', async () => {
    const { trials } = await run('--locks o-excl --exp soak --trials 1 --procs 2', [], windows());
    expect(trials).toMatchObject([{ variant: 'kill -9 only', fault: 'kill -9' }]);
  });

  test('a program is not killed, since its children would live on', async () => {
    const { trials } = await run('--exp kill,takeover,soak --trials 1 --procs 2 --locks', [program('')], windows());
    expect(trials).toMatchObject(Array(3).fill({ verdict: 'unsupported', detail: expect.stringContaining('Windows') }));
  });

  test("locks that need POSIX's calls are unsupported, and doctor recommends none of them", async () => {
    const locks = ['fcntl', 'flock', 'lease-fenced', 'mkdir', 'mkdir-naive', 'queue'];
    const { trials } = await run(`--locks ${locks} --exp race --trials 1 --procs 2`, [], windows());
    expect(outcomes(trials, 'lock')).toEqual(locks.map((lock) => `${lock} unsupported`));
    const { unusableLocks, lock } = await doctor(windows());
    expect([unusableLocks.map(({ name }) => name), lock]).toEqual([['mkdir', 'lease-fenced'], 'o-excl']);
  });

  test('paths are recorded with slashes', () => {
    expect([withSlashes('lock\\a', '\\'), withSlashes('lock\\a', '/')]).toEqual(['lock/a', 'lock\\a']);
  });
});
