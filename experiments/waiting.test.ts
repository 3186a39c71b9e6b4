// Locks that wait by themselves, and what a pass or a wedge may claim of them.
import { expect, test } from 'vitest';
import { distinct, run, writeLock, writeTemp } from '../harness/testing/cli.ts';

const PRELUDE = `
  import { setTimeout as sleep } from 'node:timers/promises';
  const isFirst = (id) => id.startsWith('c0');
  // It lets go only once somebody has been refused.
  const contested = (path) => {
    const hold = excl(path);
    if (!hold) fs.writeFileSync(path + '.refused', '');
    return hold && { async release() { while (!fs.existsSync(path + '.refused')) await sleep(5); hold.release(); } };
  };`;
const verdicts = async (args, members, prelude = '') =>
  (await run(`${args} --locks ${writeLock(members, PRELUDE + prelude)}`)).trials;

test('the winner holds on while a rival is still on its way to a grant', async () => {
  const members = 'async acquire({ id }) { await sleep(isFirst(id) ? 1 : 1200); return { release() {} }; }';
  expect(distinct(await verdicts('--exp race --procs 2 --trials 2', members), 'verdict')).toEqual(['multi-leader']);
});

test('a rival that seems kept out, and is let in later, is caught in every trial', async () => {
  const members = `async acquire({ id, dir }) {
    for (let looks = isFirst(id) ? 0 : 40; looks > 0; looks--) { fs.readdirSync(dir); await sleep(15); }
    return { release() {} };
  }`;
  expect(distinct(await verdicts('--exp race --procs 2 --trials 2 --wedge-after 30s', members), 'verdict')).toEqual([
    'multi-leader',
  ]);
});

test('an acquire that blocks its process while another holds has not hung', async () => {
  const members = `async acquire({ path }) {
    for (;;) { const hold = excl(path); if (hold) return hold; Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20); }
  }`;
  expect(distinct(await verdicts('--exp race --procs 2 --trials 3', members), 'verdict')).toEqual(['unsupported']);
});

test('a rival that never gets as far as the lock is no pass', async () => {
  const members = 'async acquire({ id, path }) { await sleep(isFirst(id) ? 1 : 600_000); return excl(path); }';
  expect(await verdicts('--exp race --procs 2 --trials 1 --wedge-after 300ms', members)).toMatchObject([
    { verdict: 'inconclusive', detail: expect.stringContaining('had not yet looked') },
  ]);
});

const retryEvery = (ms) =>
  `async acquire({ path }) { for (;;) { const hold = excl(path); if (hold) return hold; await sleep(${ms}); } }`;

test('waiters that sleep past the deadline are not a wedge', async () => {
  expect(await verdicts('--exp term --procs 3 --trials 1 --wedge-after 1s', retryEvery(2500))).toMatchObject([
    { verdict: 'ok' },
  ]);
  expect(await verdicts('--exp term --procs 3 --trials 1 --wedge-after 200ms', retryEvery(600_000))).toMatchObject([
    { verdict: 'inconclusive', detail: expect.stringContaining('a newcomer got the lock') },
  ]);
});

test('they are a wedge if a newcomer fails too', async () => {
  expect(await verdicts('--exp kill --procs 3 --trials 1 --wedge-after 200ms', retryEvery(600_000))).toMatchObject([
    { verdict: 'wedged' },
  ]);
});

test('a waiter that nothing will ever wake is a wedge, though the lock is free', async () => {
  const members = 'async acquire({ path }) { return contested(path) ?? new Promise(() => {}); }';
  expect(await verdicts('--exp term --procs 2 --trials 1 --wedge-after 200ms', members)).toMatchObject([
    { verdict: 'wedged', detail: expect.stringContaining('never woken') },
  ]);
});

test('so it is in churn, where another goes on winning', async () => {
  const members = 'async acquire({ path, id }) { return isFirst(id) ? excl(path) : new Promise(() => {}); }';
  expect(await verdicts('--exp churn --procs 2 --trials 1 --wedge-after 200ms', members)).toMatchObject([
    { verdict: 'wedged' },
  ]);
});

test('a waiter that sleeps in slices is not a wedge', async () => {
  const members =
    'async acquire({ path }) { const hold = contested(path); while (!hold) await sleep(10); return hold; }';
  const command = writeTemp(
    'slices.sh',
    `mkdir "$1" || { : >"$1.refused"; while :; do sleep 0.05; done; }
     trap 'until [ -e "$1.refused" ]; do sleep 0.05; done; rmdir "$1"' TERM; "$2"`,
  );
  const locks = [writeLock(members, PRELUDE), `exec:sh ${command} {lock} {hold}`];
  const { trials } = await run('--exp term --procs 2 --trials 1 --wedge-after 1s --locks', [locks.join()]);
  expect(trials.map(({ verdict }) => verdict)).toEqual(['inconclusive', 'inconclusive']);
});

test.each([
  ['a flag beside it', 'inconclusive', "path + '.cancel'"],
  ['the lock', 'wedged', 'path'],
])('a waiter that stays out of a free lock while it checks %s is %s', async (_, verdict, file) => {
  const members = `async acquire({ path }) {
    const hold = contested(path);
    for (; !hold; await sleep(10)) fs.existsSync(${file});
    return hold;
  }`;
  expect(await verdicts('--exp term --procs 2 --trials 1 --wedge-after 1s', members)).toMatchObject([{ verdict }]);
});

test('a rival that sleeps before it misjudges the holder is waited for', async () => {
  const command = writeTemp(
    'grace.sh',
    `[ -e "$1" ] && sleep 1 && [ $(($(date +%s) - $(cat "$1"))) -lt 14 ] && exit 1; date +%s >"$1"; "$2"; rm -f "$1"`,
  );
  const { trials } = await run('--exp skew --procs 2 --trials 1 --locks', [`exec:sh ${command} {lock} {hold}`]);
  expect(trials).toMatchObject([{ verdict: 'multi-leader' }]);
});

test('a grant that the renewal after a long wait finds lost is no pass', async () => {
  const members = `expires: true, async acquire({ path, leaseMs }) {
    let hasWaited = false;
    for (; !excl(path); hasWaited = true) await sleep(leaseMs);
    const isVoid = hasWaited && excl(path + '.once');
    if (isVoid) fs.rmSync(path);
    return { release: () => fs.rmSync(path), renew: async () => !isVoid };
  }`;
  expect(await verdicts('--exp term --procs 2 --trials 1 --lease 1s', members)).toMatchObject([
    { verdict: 'inconclusive', detail: expect.stringContaining('at once found lost') },
  ]);
});

test('a lock that backs off without looking is not a wedge', async () => {
  const members =
    'async tryAcquire({ path }) { const hold = refused ? null : excl(path); refused = !hold; return hold; }';
  const [{ verdict }] = await verdicts(
    '--exp term --procs 2 --trials 1 --wedge-after 200ms',
    members,
    'let refused = false;',
  );
  expect(verdict).toBe('inconclusive');
});

test("nothing of the harness's lies in the lock's folder", async () => {
  const members = `async tryAcquire({ dir, path }) {
    if (fs.readdirSync(dir).some((name) => name !== 'lock')) throw new Error('a stranger');
    return excl(path);
  }`;
  expect(
    distinct(await verdicts('--exp churn,pause --procs 2 --trials 1 --wedge-after 2s', members), 'verdict'),
  ).toEqual(['ok']);
});

test('two leaders that rest on a renewal say what renew() promises', async () => {
  const members = `expires: true, async tryAcquire({ path, leaseMs }) {
    const mine = excl(path) ?? (Date.now() - fs.statSync(path).mtimeMs > leaseMs ? excl(path + '.next') : null);
    return mine && { release() {}, renew: async () => true };
  }`;
  const experiment = writeTemp(
    'outwait.mjs',
    `export default { name: 'outwait', async run(trial) {
      const [leader, rival] = await trial.start(2);
      await trial.lead(leader);
      await trial.sleep(trial.timing.leaseMs + 50);
      await trial.lead(rival);
      await trial.sleep(trial.timing.leaseMs / 2);
    } };`,
  );
  expect(await verdicts(`--exp ${experiment} --procs 2 --trials 1 --lease 2s --renew 100ms`, members)).toMatchObject([
    { verdict: 'multi-leader', detail: expect.stringContaining('promises a whole new lease') },
  ]);
});

test('a few trials are spread over all crash points, and are no pass', async () => {
  const lock = writeLock(
    'async tryAcquire({ path }) { for (let n = 0; n < 17; n++) fs.existsSync(path); return excl(path + process.pid); }',
  );
  const args = `--exp mid-acquire --procs 2 --check --locks ${lock}`;
  const { trials, exitCode, stdout } = await run(`${args} --trials 3`);
  expect(trials.map(({ variant }) => Number(/\d+/.exec(variant)))).toEqual([1, 19, 10]);
  expect([exitCode, distinct(trials, 'verdict')]).toEqual([3, ['ok']]);
  expect(stdout).toContain('--trials 19 covers them all');
});

test('a race in which no attempts overlapped is no pass, and a pass says what was not tried', async () => {
  const apart = writeTemp(
    'apart.mjs',
    `export default { name: 'apart', async run(trial) {
      const [first, second] = await trial.start(2);
      trial.record({ type: 'volley' });
      await trial.volley([first]);
      await trial.volley([second]);
    } };`,
  );
  expect((await run(`--exp ${apart} --locks o-excl --trials 2 --check`)).exitCode).toBe(3);
  const { exitCode, stdout } = await run('--exp race --locks o-excl --procs 2 --trials 1 --check');
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/Not tried:\n.*churn.*--exp all.*\n.*lockrace explore/);
});
