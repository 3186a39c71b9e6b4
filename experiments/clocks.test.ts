// A fault of the clocks must reach the lock: its connect(), and a waiter that sleeps.
import { expect, test } from 'vitest';
import { run, writeLock } from '../harness/testing/cli.ts';

const PRELUDE = `import { setTimeout as sleep } from 'node:timers/promises';
  const clocks = new Map();
  // Nobody but the first rival takes over, and only from a holder that seems to have been silent for 10 s.
  const take = (path, nowMs) => {
    const hold = excl(path) || (nowMs - fs.statSync(path).mtimeMs > 10_000 && excl(path + '.next'));
    return hold ? { release() {} } : null;
  };`;

const connecting = (clock) =>
  writeLock(
    `async connect({ id, dir }) { ${clock}; clocks.set(id, read); },
    tryAcquire: async ({ id, path }) => take(path, clocks.get(id)())`,
    PRELUDE,
  );

test.each([
  ['ok', 'const offset = fs.statSync(dir).mtimeMs - Date.now(), read = () => Date.now() + offset'],
  ['multi-leader', 'const start = Date.now() - performance.now(), read = () => start + performance.now()'],
])('a clock that is ahead from the start gives %s with %s', async (verdict, clock) => {
  const { trials } = await run(`--exp skew --procs 2 --trials 1 --wedge-after 200ms --locks ${connecting(clock)}`);
  expect(trials).toMatchObject([{ variant: 'watcher ahead', verdict }]);
});

test.each([
  ['multi-leader', 'Date.now() - performance.now()'],
  ['multi-leader', 'performance.timeOrigin'],
  ['ok', 'fs.statSync(new URL(import.meta.url)).mtimeMs + performance.timeOrigin - Date.now()'],
])('and %s if the module starts its clock from %s as it is loaded', async (verdict, start) => {
  const lock = writeLock(
    'tryAcquire: async ({ path }) => take(path, start + performance.now())',
    `${PRELUDE} const start = ${start};`,
  );
  const { trials } = await run(`--exp skew --procs 3 --trials 1 --wedge-after 200ms --locks ${lock}`);
  expect(trials).toMatchObject([{ variant: 'watcher ahead', verdict }]);
});

test('a clock that is measured in connect() still wedges when it steps back', async () => {
  const lock = writeLock(
    `expires: true, async connect({ id, dir }) { clocks.set(id, fs.statSync(dir).mtimeMs - Date.now()); },
    async tryAcquire({ id, path }) {
      if (excl(path)) return { release() {} };
      const isStale = Date.now() + clocks.get(id) - fs.statSync(path).mtimeMs > 2000;
      return isStale ? excl(path + '.next') : null;
    }`,
    PRELUDE,
  );
  const { trials } = await run(`--exp skew --procs 2 --trials 4 --lease 1s --wedge-after 2500ms --locks ${lock}`);
  expect(trials[3]).toMatchObject({ variant: 'back after a crash', verdict: 'wedged' });
});

test('a waiter with no timer has not slept through a pause', async () => {
  const lock = writeLock(`acquire: ({ dir, path, signal }) => new Promise((resolve) => {
    const attempt = () => { const hold = excl(path); if (hold) { watcher.close(); resolve(hold); } };
    const watcher = fs.watch(dir, { signal }, attempt);
    attempt();
  })`);
  const { trials } = await run(`--exp pause --procs 2 --trials 1 --wedge-after 1s --locks ${lock}`);
  expect(trials).toMatchObject([{ verdict: 'ok', evicted: 'false' }]);
});

test('file times are coarse already in connect()', async () => {
  const lock = writeLock(`async connect({ dir }) { if (fs.statSync(dir).mtimeMs % 1000) throw new Error('fine'); },
    tryAcquire: async ({ path }) => excl(path)`);
  expect((await run(`--exp coarse-time --trials 1 --locks ${lock}`)).trials).toMatchObject([{ verdict: 'ok' }]);
});

const waiting = (sleepMs) =>
  writeLock(
    `async acquire({ path, signal }) {
      for (;; await sleep(${sleepMs}, null, { signal })) { const hold = take(path, Date.now()); if (hold) return hold; }
    }`,
    PRELUDE,
  );

test('a waiter that sleeps through a pause or a step of its clock shows nothing', async () => {
  const { trials } = await run(
    `--exp pause,skew --procs 2 --trials 3 --wedge-after 200ms --locks ${waiting(3_600_000)}`,
  );
  const rows = trials.filter(({ variant }) => variant === 'stopped' || variant === 'watcher steps ahead');
  expect(rows).toMatchObject(
    Array(2).fill({ verdict: 'inconclusive', detail: expect.stringContaining('slept through') }),
  );
});

test('nor does one that sleeps past a lease that is never renewed', async () => {
  const lock = writeLock(
    `expires: true, async acquire({ path, signal }) {
      for (;; await sleep(3_600_000, null, { signal })) { const hold = excl(path); if (hold) return hold; }
    }`,
    PRELUDE,
  );
  const { trials } = await run(`--exp skew --procs 2 --trials 1 --lease 2s --locks ${lock}`);
  expect(trials).toMatchObject([{ verdict: 'inconclusive', detail: expect.stringContaining('longer lease') }]);
});

test('a lock that evicts only one who has looked dead for a while is held against for that long', async () => {
  const lock = writeLock(
    `async tryAcquire({ path }) {
      const hold = excl(path);
      if (hold || Date.now() - fs.statSync(path).mtimeMs < 10_000) return hold;
      since ??= performance.now();
      return performance.now() - since > 1000 ? excl(path + '.next') : null;
    }`,
    'let since;',
  );
  const { trials } = await run(`--exp skew --procs 2 --trials 1 --locks ${lock}`);
  expect(trials).toMatchObject([{ variant: 'watcher ahead', verdict: 'multi-leader' }]);
});

test('one that wakes late still meets the step', async () => {
  const { trials } = await run(
    `--exp skew --procs 2 --trials 3 --lease 30s --watch 20ms --wedge-after 1500ms --locks ${waiting(700)}`,
  );
  expect(trials[2]).toMatchObject({ variant: 'watcher steps ahead', verdict: 'multi-leader' });
});
