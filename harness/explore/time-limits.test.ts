// A waiter that gives up has been refused. That must neither accuse a sound lock nor hide a broken one.
import { expect, test } from 'vitest';
import { findRace, search } from '../testing/small-locks.ts';

const TIMED_OUT = "throw new Error('timed out')";
const counting = (take = 'folder(path)', giveUp = TIMED_OUT) => `async acquire({ path }) {
  for (let tries = 0; tries < 2; tries++, await sleep(10)) { const hold = ${take}; if (hold) return hold; }
  ${giveUp};
}`;
const checksAfterEachTry = `async acquire({ path, signal }) {
  for (const end = Date.now() + 40; ; await sleep(5, null, { signal })) {
    try { fs.mkdirSync(path); return { release: () => fs.rmdirSync(path) }; }
    catch (error) { if (Date.now() > end) throw error; }
  }
}`;

test.each([
  ['counts its tries', counting(), { rounds: '2' }],
  [
    'sets one timer for its whole wait',
    `async acquire({ path }) {
      for (const signal = AbortSignal.timeout(3000); ; await sleep(50, null, { signal })) {
        const hold = folder(path);
        if (hold) return hold;
      }
    }`,
    { pauses: '1' },
  ],
  ['passes on its last refusal, even at its first try', checksAfterEachTry, { pauses: '1', 'pause-for': '50ms' }],
])('a sound lock that %s is covered, and the verdict names its time limit', async (_, members, flags) => {
  expect((await search(members, flags)).rows).toMatchObject([
    { verdict: 'exhausted', detail: expect.stringContaining('a wait that it gives up') },
  ]);
});

test("to give up for ever on a dead holder's lock is a wedge", async () => {
  const { verdicts } = await search(counting(), { crashes: '1' });
  expect(verdicts).toEqual(['wedged']);
});

test('a waiter that tidies away the lock as it gives up is found out, though no round is left', async () => {
  const { trace } = await findRace(counting(undefined, `tries(() => fs.rmdirSync(path)); ${TIMED_OUT}`));
  expect(trace.steps).toContainEqual(expect.objectContaining({ name: 'rmdir', outcome: 'refused' }));
});

const watching = (looksAgain) => `async acquire({ path, dir, signal }) {
  for (;;) {
    const hold = folder(path);
    if (hold) return hold;
    await new Promise((go, stop) => {
      const end = (error) => { watcher.close(); clearTimeout(timer); error ? stop(error) : go(); };
      const watcher = fs.watch(dir, () => end()), timer = setTimeout(end, 800, new Error('timed out'));
      if (${looksAgain} && !fs.existsSync(path)) end();
    });
  }
}`;

test.runIf(process.platform === 'linux').each([
  [false, 'unsupported', 'slept until its time limit though the lock was free'],
  [true, 'exhausted', 'a wait that it gives up'],
])('a time limit hides no lost wake-up (it looks again once it watches: %s)', async (looksAgain, verdict, words) => {
  const { rows } = await search(watching(looksAgain));
  expect(rows).toMatchObject([{ verdict, detail: expect.stringContaining(words) }]);
});

test.each([
  [
    'a refusal that it forgot to catch',
    counting('!fs.existsSync(path) && (fs.mkdirSync(path), { release: () => fs.rmdirSync(path) })'),
  ],
  [
    'the same after a sleep',
    `async acquire({ path }) {
      do await sleep(10); while (fs.existsSync(path));
      fs.mkdirSync(path);
      return { release: () => fs.rmdirSync(path) };
    }`,
  ],
  ['a failed call after a wait', counting("tries ? fs.readFileSync(path + '.absent') : folder(path)")],
])('%s is still an error', async (_, members) => {
  const { verdicts } = await search(members, { pauses: '1', 'pause-for': '500ms' });
  expect(verdicts).toEqual(['error']);
});

test.each([
  ['null.slip', 'unsupported', 'threw after a long wait'],
  ["throw new Error('Maximum retry count exceeded')", 'exhausted', 'a wait that it gives up'],
  ["throw new Error(JSON.stringify({ path, why: 'timeout' }))", 'exhausted', 'a wait that it gives up'],
  ["throw new AggregateError([{ code: 'EEXIST' }])", 'exhausted', 'a wait that it gives up'],
])('a waiter that ends a long wait with `%s` is %s', async (how, verdict, words) => {
  const { rows } = await search(counting(undefined, how).replace('tries < 2', 'tries < 20'));
  expect(rows).toMatchObject([{ verdict, detail: expect.stringContaining(words) }]);
});

test('the long wait is run though the budget has ended the search', async () => {
  const members = `async acquire({ path }) {
    for (let tries = 0; ; tries++, await sleep(1)) {
      if (tries === 20) steal(path);
      const hold = folder(path);
      if (hold) return hold;
    }
  }`;
  const prelude = 'const steal = (path) => tries(() => fs.rmdirSync(path));';
  expect((await search(members, { strategy: 'plain', budget: '1ms' }, prelude)).verdicts).toEqual(['multi-leader']);
});
