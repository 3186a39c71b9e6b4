// A holder that is kept in place for long must not get a sound lock blamed, nor a broken one excused.
import { expect, test } from 'vitest';
import { run, writeLock, writeTemp } from '../harness/testing/cli.ts';

const SLEEP = "import { setTimeout as sleep } from 'node:timers/promises';";
const verdictsOf = async (lock, flags) =>
  (await run(`--trials 1 --wedge-after 600ms --watch 20ms ${flags}`, ['--locks', lock])).trials.map(
    (row) => row.verdict,
  );

const givingUp = (how, take = 'excl(path)') =>
  writeLock(
    `async acquire({ path }) {
      for (let tries = 0; tries < 10; tries++, await sleep(10)) { const hold = ${take}; if (hold) return hold; }
      ${how};
    }`,
    SLEEP,
  );

test("a waiter's time limit may run out beside such a holder, whichever waiter it is", async () => {
  const lock = givingUp("throw new Error('timed out')");
  const { trials, stdout } = await run(`--exp skew --procs 3 --trials 1 --wedge-after 1s --watch 20ms --locks ${lock}`);
  expect(trials).toMatchObject([{ verdict: 'ok', waits_given_up: expect.stringMatching(/^[1-9]/) }]);
  expect(stdout).toContain('Waiters of mine gave up while it was taken (skew)');
});

test.each([
  ['pause', 'ok'],
  ['term-loser', 'ok'],
  ['kill', 'wedged'],
])('in %s, waiters that keep giving up leave the lock %s', async (experiment, verdict) => {
  const lock = writeLock(
    `async acquire({ path }) {
      const hold = excl(path) ?? (await sleep(60), excl(path));
      if (hold) return hold;
      throw new Error('busy');
    }`,
    SLEEP,
  );
  expect(await verdictsOf(lock, `--exp ${experiment} --procs 3`)).toEqual([verdict]);
});

test('a waiter that tidies away the lock as it gives up is asked again', async () => {
  const lock = givingUp("fs.unlinkSync(path); throw new Error('timed out')");
  expect(await verdictsOf(lock, '--exp race --procs 2')).toEqual(['multi-leader']);
});

test.each([
  ["throw new Error('zu spät')", true],
  ['null.slip', false],
])('a waiter that ends with `%s` is an error, with a word on time limits: %s', async (how, hints) => {
  const { trials } = await run('--exp skew --procs 2 --trials 1 --wedge-after 600ms', ['--locks', givingUp(how)]);
  expect(trials.map(({ verdict, detail }) => [verdict, detail.includes('time limit')])).toEqual([['error', hints]]);
});

test('a refusal that a waiter forgot to catch is no time limit', async () => {
  const lock = writeLock(
    `async acquire({ path }) {
      const isTaken = fs.existsSync(path);
      try { fs.mkdirSync(path); } finally { if (isTaken) await sleep(60); }
      return { release: () => fs.rmdirSync(path) };
    }`,
    SLEEP,
  );
  expect(await verdictsOf(lock, '--exp skew --procs 2')).toEqual(['error']);
});

test('one that it passes on only after a wait is', async () => {
  const lock = writeLock(
    `async acquire({ path }) {
      try { fs.mkdirSync(path); } catch (refusal) { await sleep(60); if (fs.existsSync(path)) throw refusal; return this.acquire({ path }); }
      return { release: () => fs.rmdirSync(path) };
    }`,
    SLEEP,
  );
  expect(await verdictsOf(lock, '--exp skew --procs 2')).toEqual(['ok']);
});

test('a healthy holder that loses its lock at the first challenge is dropped', async () => {
  const lock = writeLock(`tryAcquire({ path, id }) {
    fs.writeFileSync(path + '.owner', id);
    const hold = excl(path);
    return hold && { ...hold, renew: () => fs.readFileSync(path + '.owner', 'utf8') === id };
  }`);
  expect(await verdictsOf(lock, '--exp skew --procs 2 --renew 5ms')).toEqual(['dropped']);
});

test('a waiter that gives up on a free lock has failed', async () => {
  expect(await verdictsOf(givingUp("throw new Error('timed out')", 'null'), '--exp race --procs 2')).toEqual(['error']);
});

test.each([
  ['a failed call', "fs.readFileSync(path + '.absent')"],
  ['a failed call in other words', "throw new Error('could not acquire', { cause: new Error('EIO: rename') })"],
  ['an error of its own', "throw new Error('the owner file is corrupt')"],
  ['words that only contain those of one', "throw new Error('two entries in an unlocked folder')"],
  ['a slip in its code', 'JSON.parse("{")'],
  ['an answer that is no hold', 'return null'],
])('%s after a wait is no time limit', async (_, how) => {
  expect(await verdictsOf(givingUp(how), '--exp skew --procs 2')).toEqual(['error']);
});

test('a step of the clock that runs out a time limit has shown nothing', async () => {
  const lock = writeLock(
    `async acquire({ path, signal }) {
      for (const end = Date.now() + 10_000; Date.now() < end; await sleep(10, null, { signal })) {
        const hold = excl(path);
        if (hold) return hold;
      }
      throw new Error('timed out');
    }`,
    SLEEP,
  );
  const { trials } = await run(`--exp skew --procs 2 --trials 3 --wedge-after 300ms --watch 100ms --locks ${lock}`);
  expect(trials.map((row) => row.verdict)).toEqual(['ok', 'ok', 'inconclusive']);
});

test.skipIf(process.platform !== 'linux' || process.arch !== 'x64').each([
  ['echo error timed out', 'ok'],
  ['echo what', 'error'],
])('a program that ends its wait with `%s` is %s', async (how, verdict) => {
  const script = writeTemp(
    'wait.sh',
    `echo 'lockrace 1 waits=true'
    while read -r verb lease id path; do case $verb in
      acquire) if mkdir "$path" 2>/dev/null; then lock=$path; echo held; else sleep 0.1; ${how}; fi;;
      release) rmdir "$lock"; echo released;;
    esac; done`,
  );
  expect(await verdictsOf(`cmd:sh ${script}`, '--exp skew --procs 2')).toEqual([verdict]);
});

test('a careful lease that is never renewed may give up at half its term', async () => {
  const lock = writeLock(`expires: true, async tryAcquire({ path, leaseMs, lost }) {
    const hold = excl(path);
    const timer = hold && setTimeout(lost, leaseMs / 2);
    return hold && { release() { clearTimeout(timer); hold.release(); } };
  }`);
  const { trials } = await run(`--exp skew --procs 2 --trials 1 --lease 3s --locks ${lock}`);
  expect(trials).toMatchObject([{ verdict: 'ok' }]);
});

test('a waiter that polls is seen to, though nobody is seen to renew', async () => {
  const lock = writeLock(
    `expires: true, async acquire({ path, signal }) {
      for (;; await sleep(20, null, { signal })) { const hold = excl(path); if (hold) return hold; }
    }`,
    SLEEP,
  );
  const { trials } = await run(`--exp skew --procs 4 --trials 1 --lease 4s --locks ${lock}`);
  expect(trials).toMatchObject([{ verdict: 'ok' }]);
});

test.each(["throw new LockError('timed out')", "fs.readFileSync(path + '.absent')"])(
  'the long hold of a first race is no excuse for `%s`',
  async (how) => {
    const lock = writeLock(
      `async acquire({ path }) {
      const hold = excl(path);
      if (hold) return hold;
      await sleep(200);
      ${how};
    }`,
      SLEEP,
    );
    expect(await verdictsOf(lock, '--exp race --procs 2')).toEqual(['error']);
  },
);

test.each([
  ["new Error('timed out', { cause: last })", 'ok'],
  ["new Error('timed out: ' + last.message)", 'ok'],
  ['last', 'error'],
])('a lock whose refusal is ENOENT, and that gives up with `%s`, is %s', async (thrown, verdict) => {
  const lock = writeLock(
    `async acquire({ path }) {
      const hold = excl(path);
      if (hold) return hold;
      let last;
      for (let tries = 0; tries < 10; tries++, await sleep(10)) try { fs.statSync(path + '.free'); } catch (error) { last = error; }
      throw ${thrown};
    }`,
    SLEEP,
  );
  expect(await verdictsOf(lock, '--exp skew --procs 2')).toEqual([verdict]);
});
