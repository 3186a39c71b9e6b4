// Failures that were reported against real locks, with the real library where the report names one.
import { describe, expect, test } from 'vitest';
import { compiled } from '../harness/support/package.ts';
import { distinct, run, writeLock, writeTemp } from '../harness/testing/cli.ts';
import { example, outcomes } from '../harness/testing/examples.ts';
import { explore } from '../harness/testing/exploring.ts';
import { lacks, works } from '../harness/testing/requires.ts';

/** A race in a chosen order: one contender is held after its first call, while the other makes a whole attempt. */
const interrupted = () =>
  writeTemp(
    'interrupted.mjs',
    `import { runUpTo } from '${compiled('harness/calls/held-contender.js')}';
    export default { name: 'interrupted', async run(trial) {
      const [slow, quick] = await trial.start(2);
      const held = trial.hold(slow);
      const stepped = runUpTo(held, () => true).then(({ thread }) => held.step(thread, { do: 'run', thenStop: true }));
      const attempt = slow.call('attempt', {});
      await stepped;
      await trial.volley([quick]);
      await held.resume();
      await trial.ask([slow], 'acquire', () => attempt);
    } }`,
  );

test('the interrupted race catches a lock that looks before it creates', async () => {
  const { trials } = await run(`--exp ${interrupted()} --trials 1 --procs 2 --locks stat-then-create`);
  expect(trials).toMatchObject([{ verdict: 'multi-leader', max_leaders: '2' }]);
});

describe.each([
  ['proper-lockfile', '4.1.2', ''],
  ['lockfile', '1.0.4', ''],
  ['lockfile', '1.0.4', 'sync=true'],
])('%s %s %s', (lock, version, option) => {
  // With so long a lease, only a release can free the lock.
  const flags = `--trials 1 --procs 2 --lease 10m --renew 100ms --watch 100ms --wedge-after 10s --locks ${lock}${option && ` --lock-option ${option}`}`;

  test('refuses a rival that comes in the middle of taking a free lock, and releases on SIGTERM', async () => {
    const { trials } = await run(`--exp ${interrupted()},term ${flags}`);
    expect([outcomes(trials), distinct(trials, 'lock_version')]).toEqual([['interrupted ok', 'term ok'], [version]]);
  });

  test("gives a dead holder's lock to two waiters, in an order that a search forces", async () => {
    const bounds = { procs: '2', crashes: '0', pauses: '0' };
    const found = await explore({ locks: lock, 'lock-option': option ? [option] : [], ...bounds }, 'multi-leader');
    expect(found.find('multi-leader').trace.contenders[0].role).toBe('dead-holder');
  });
});

test('killed between create and write: an empty marker that nobody evicts', async () => {
  const lock = writeLock(`async tryAcquire({ path }) {
    try { fs.writeFileSync(path, String(process.pid), { flag: 'wx' }); return { release: () => fs.unlinkSync(path) }; } catch {}
    const owner = Number(fs.readFileSync(path, 'utf8'));
    try { if (owner) process.kill(owner, 0); } catch { fs.unlinkSync(path); }
    return null;
  }`);
  const { trials } = await run(`--exp mid-acquire --trials 3 --procs 2 --wedge-after 500ms --locks ${lock}`);
  expect(outcomes(trials, 'variant')).toEqual([
    'after call 1: open lock (wx) wedged',
    'after call 2: write lock ok',
    'after call 3: close lock ok',
  ]);
  expect(trials.find((row) => row.verdict === 'wedged').detail).toContain('open lock (wx)');
});

test('proper-lockfile keeps exclusion when its holder is frozen or blocked, but the holder believes on', async () => {
  const { trials } = await run('--exp pause --trials 2 --procs 2 --locks proper-lockfile');
  expect(distinct(trials, 'variant')).toEqual(['blocked event loop', 'stopped']);
  for (const row of trials) {
    expect(row).toMatchObject({ multi_leader: 'false', max_leaders: '1', error: 'false', fault_fired: 'true' });
    expect(Number(row.stale_belief_ms)).toBeGreaterThan(0);
  }
});

test('proper-lockfile is taken by a fast clock, and wedged by a clock that goes back', async () => {
  const { trials } = await run('--exp skew --trials 4 --procs 2 --locks proper-lockfile');
  expect(outcomes(trials, 'variant')).toEqual(
    expect.arrayContaining(['back after a crash wedged', 'watcher ahead multi-leader']),
  );
});

describe.skipIf(
  lacks('strace, flock and python3', works('strace', '-o', '/dev/null', 'flock', '-V') && works('python3', '-V')),
)('errors from the kernel itself', () => {
  /** A race in which strace answers `calls` with `errno`. */
  async function raceWithErrno(lock, calls, errno) {
    const experiment = writeTemp(
      'refused.mjs',
      `import { readdirSync } from 'node:fs';
        export default { name: 'refused', async run(trial) {
          const { dirPath } = trial.setting.site.hosts[0];
          const [onlyTrial] = readdirSync(dirPath(''));
          const path = dirPath(onlyTrial) + '/lock';
          const wrapper = ['strace', '-f', '-o', '/dev/null', '-P', path, '-e', 'inject=${calls}:error=${errno}'];
          await trial.volleyUntilWon(await trial.start(1, { wrapper }));
        } }`,
    );
    return run(`--exp ${experiment} --trials 1 --procs 2 --locks`, [lock]);
  }

  test.each([
    ['flock', 'flock', 'ENOLCK', 'ENOLCK'],
    ['flock', 'flock', '524', '524'],
    ['fcntl', 'fcntl', 'ENOLCK', 'ENOLCK'],
    [`cmd:python3 '${example('fcntl_lock.py')}'`, 'fcntl', '524', '524'],
    [`cmd:sh '${example('flock.sh')}'`, 'flock', 'ENOLCK', 'No locks available'],
  ])('a filesystem that refuses locks is unsupported: %s, %s, %s', async (lock, call, errno, named) => {
    const { trials, exitCode } = await raceWithErrno(lock, call, errno);
    expect([exitCode, trials]).toMatchObject([0, [{ verdict: 'unsupported', detail: expect.stringContaining(named) }]]);
  });

  test('ESTALE where a lock expects ENOENT is an error that names it', async () => {
    const { trials, exitCode } = await raceWithErrno('lease', 'openat', 'ESTALE');
    expect([exitCode, trials]).toMatchObject([3, [{ verdict: 'error', detail: expect.stringContaining('ESTALE') }]]);
  });
});
