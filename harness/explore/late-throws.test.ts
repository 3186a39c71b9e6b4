// A process that was made to stand still may throw. What it leaves behind is searched like anything else.
import { expect, test } from 'vitest';
import { search } from '../testing/small-locks.ts';

const PAUSED = { pauses: '1', 'wedge-after': '300ms' };

const checksAfterItsTry = (words, tidy = '') => `async acquire({ path, signal }) {
  for (const end = Date.now() + 60_000; ; await sleep(100, null, { signal })) {
    const hold = folder(path);
    if (Date.now() > end) { ${tidy}; throw new Error('${words}'); }
    if (hold) return hold;
  }
}`;

test.each(['timed out', 'zu spät'])('a lock that is won and then left with "%s" is wedged', async (words) => {
  const { rows } = await search(checksAfterItsTry(words), PAUSED);
  expect(rows).toContainEqual(
    expect.objectContaining({ verdict: 'wedged', detail: expect.stringContaining('nobody got the lock') }),
  );
  expect(rows.map(({ verdict }) => verdict)).not.toContain('error');
});

test('one that gives it back first is covered', async () => {
  const { rows } = await search(checksAfterItsTry('zu spät', 'hold?.release()'), PAUSED);
  expect(rows).toMatchObject([{ verdict: 'exhausted', detail: expect.stringContaining('may rightly throw') }]);
});

test('the same throw is an error in a round that began after the pause', async () => {
  const members = `tryAcquire({ path }) {
    const hold = folder(path) ?? folder(path);
    const stats = hold ? undefined : fs.statSync(path, { throwIfNoEntry: false });
    if (stats && Date.now() - stats.mtimeMs > 86_400_000) throw new Error('remove the old lock by hand');
    return hold;
  }`;
  expect((await search(members, PAUSED)).verdicts).toContain('error');
});

test('a module that has thrown in its hold is not asked for another', async () => {
  const members = `tryAcquire({ path }) {
    if (globalThis.isInside === path) throw new Error('already held');
    const [hold, since] = [folder(path), Date.now()];
    if (hold) globalThis.isInside = path;
    return hold && { release() {
      hold.release();
      if (Date.now() - since > 60_000) throw new Error('held for too long');
      globalThis.isInside = undefined;
    } };
  }`;
  expect((await search(members, { ...PAUSED, rounds: '2' })).verdicts).toEqual(['exhausted']);
});

test.each([
  [
    'a wait',
    `acquire: ({ path }) => new Promise((resolve) => {
      const since = Date.now();
      (function poll() {
        const hold = folder(path);
        if (hold) resolve(hold);
        else setTimeout(() => (isLate(since), poll()), 100);
      })();
    })`,
  ],
  [
    'a release',
    `tryAcquire({ path }) {
      const [hold, since] = [folder(path), Date.now()];
      return hold && { release: () => new Promise((done) => setTimeout(() => done(hold.release(isLate(since))), 5)) };
    }`,
  ],
])('a timer that would end its process late in %s leaves nobody stranded', async (_, members) => {
  const prelude = "const isLate = (since) => { if (Date.now() - since > 3_600_000) throw new Error('zu spät'); };";
  const { rows } = await search(members, PAUSED, prelude);
  expect(rows).toMatchObject([{ verdict: 'exhausted', detail: expect.stringContaining('throw from a timer') }]);
});
