import { describe, expect, test } from 'vitest';
import { distinct, run, writeLock } from '../harness/testing/cli.ts';

// Forces the order: nobody goes on until every contender has got this far.
const MEET = `const meet = async ({ dir, id }, stage, count) => {
  fs.writeFileSync(dir + '/' + stage + id, '');
  while (fs.readdirSync(dir).filter((name) => name.startsWith(stage)).length < count) await new Promise((go) => setTimeout(go, 2));
};`;

describe('race', () => {
  test.each(['', ' --cold'])('counts every leader when all look before any creates%s', async (cold) => {
    const lock = writeLock(
      `async tryAcquire(context) {
        if (fs.existsSync(context.path)) return null;
        await meet(context, 'looked', 3);
        fs.writeFileSync(context.path, '');
        return { release() {} };
      }`,
      MEET,
    );
    const { trials, summary, exitCode, stdout } = await run(
      `--exp race --trials 3 --procs 3 --check${cold} --locks ${lock}`,
    );
    expect(trials.map((row) => `${row.verdict} ${row.max_leaders}`)).toEqual(Array(3).fill('multi-leader 3'));
    expect(summary).toMatchObject([{ multi_leader_rate: '1', ci_high: '1', gap_p50_ms: '', partial: 'false' }]);
    expect([exitCode, stdout]).toEqual([1, expect.stringContaining('2+ LEADERS 3/3')]);
  });

  test('never accuses o-excl or mkdir', async () => {
    const { trials, exitCode } = await run('--exp race --locks O_EXCL,mkdir --trials 100 --procs 8 --check');
    expect([trials.length, distinct(trials, 'verdict'), distinct(trials, 'max_leaders')]).toEqual([200, ['ok'], ['1']]);
    expect(exitCode).toBe(0);
  });
});

test('mkdir survives all five experiments', async () => {
  const { trials, summary } = await run('--locks mkdir --trials 6 --procs 5');
  expect([trials.length, distinct(trials, 'verdict')]).toEqual([30, ['ok']]);
  const faulted = trials.filter((row) => row.experiment !== 'race');
  expect(distinct(faulted, 'fault_fired')).toEqual(['true']);
  expect(distinct(faulted, 'gap_ms')).not.toContain('');
  expect(summary.filter((row) => row.experiment === 'mid-acquire')).toHaveLength(3);
});

test('o-excl wedges after kill -9, and not after SIGTERM', async () => {
  const { trials, exitCode } = await run('--locks o-excl --exp kill,term,takeover --trials 2 --procs 3');
  const outcomes = new Set(trials.map((row) => `${row.experiment} ${row.verdict} ${row.gap_ms !== ''}`));
  expect([...outcomes]).toEqual(['kill wedged false', 'term ok true', 'takeover wedged false']);
  expect(exitCode).toBe(0);
});

test('lease wedges at exactly the points that leave its file empty', async () => {
  const { trials } = await run('--locks lease --exp mid-acquire --trials 6 --procs 2');
  expect(Object.fromEntries(trials.map((row) => [row.variant, row.verdict]))).toEqual({
    'after call 1: open lock (r)': 'ok',
    'after call 2: open lock (wx)': 'wedged',
    'after call 3: close lock': 'wedged',
    'after call 4: open lock (w)': 'wedged',
    'after call 5: write lock': 'ok',
    'after call 6: close lock': 'ok',
  });
});

test('mid-acquire reaches inside one promises.writeFile, and says when trials are too few', async () => {
  const lock = writeLock(`async tryAcquire({ path }) {
    return fs.promises.writeFile(path, 'x', { flag: 'wx' }).then(() => ({ release: () => fs.unlinkSync(path) }), () => null);
  }`);
  const { trials, stdout } = await run(`--exp mid-acquire --trials 2 --procs 2 --wedge-after 200ms --locks ${lock}`);
  expect(distinct(trials, 'variant')).toEqual(['after call 1: open lock (wx)', 'after call 2: write lock']);
  expect(stdout).toContain('--trials 3 covers them all');
});

test('a crash point that is never reached, or a lock with none, is no pass', async () => {
  const once = writeLock(`async tryAcquire({ path, options }) {
    if (!fs.existsSync(import.meta.filename + '.seen')) { fs.writeFileSync(import.meta.filename + '.seen', ''); fs.existsSync(path); }
    return { release() {} };
  }`);
  const missed = await run(`--exp mid-acquire --trials 1 --procs 2 --check --locks ${once}`);
  expect([missed.exitCode, missed.trials[0].verdict, missed.trials[0].fault_fired]).toEqual([
    3,
    'inconclusive',
    'false',
  ]);
  const unseen = await run(`--exp mid-acquire --trials 1 --procs 2 --check --locks ${once}`);
  expect([unseen.exitCode, unseen.trials[0].verdict]).toEqual([3, 'unsupported']);
});

test('takeover repeats its volley for a lock that goes stale late, and counts the leaders', async () => {
  const lock = writeLock(
    `async tryAcquire(context) {
      if (excl(context.path)) return { release() {} };
      if (++tries < 3) return null;
      await meet(context, 'stale', 3);
      return { release() {} };
    }`,
    `${MEET} let tries = 0;`,
  );
  const { trials } = await run(`--exp takeover --trials 1 --procs 3 --wedge-after 1m --locks ${lock}`);
  expect(trials).toMatchObject([{ verdict: 'multi-leader', max_leaders: '3', fault_fired: 'true' }]);
});

test('a lock that waits by itself, and ignores the signal, is judged like any other', async () => {
  const lock = writeLock(`async acquire({ path }) {
    for (;;) { const hold = excl(path); if (hold) return hold; await new Promise((go) => setTimeout(go, 5)); }
  }`);
  const polite = await run(`--exp race,term --trials 2 --procs 3 --locks ${lock}`);
  expect(distinct(polite.trials, 'verdict')).toEqual(['ok']);
  const killed = await run(`--exp kill --trials 2 --procs 3 --wedge-after 200ms --locks ${lock}`);
  expect(distinct(killed.trials, 'verdict')).toEqual(['wedged']);
});

test('a deadline shorter than the lease accuses nobody', async () => {
  const { trials } = await run(
    '--locks lease --exp mid-acquire --trials 6 --procs 2 --lease 10m --watch 10ms --wedge-after 50ms',
  );
  expect(distinct(trials, 'verdict')).toEqual(['inconclusive', 'ok']);
});
