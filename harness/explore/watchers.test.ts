// A held watcher's events come as Node's would: one at a time, and whether or not anybody is listening.
import { describe, expect, test } from 'vitest';
import { search } from '../testing/small-locks.ts';

const HOLD = '{ release: () => fs.rmdirSync(path) }';
const TAKE = `const take = (path) => fs.promises.mkdir(path).then(() => (${HOLD}), () => null);`;
const watching = (loop) => `async acquire({ path, dir, signal }) {
  const watcher = fs.watch(dir);
  try { ${loop} } finally { watcher.close(); }
}`;

describe.runIf(process.platform === 'linux')('a waiter with a watcher', () => {
  test('hears each of several events, though it listens for one at a time', async () => {
    const members = watching(`for (;;) {
      fs.rmdirSync(fs.mkdirSync(path + process.pid) ?? path + process.pid);
      const hold = folder(path);
      if (hold) return hold;
      while ((await once(watcher, 'change', { signal }))[1] !== 'lock');
    }`);
    expect((await search(members)).verdicts).toEqual(['exhausted']);
  });

  test.each([
    ['a promise', 'take(path)'],
    ['a callback', `new Promise((done) => fs.mkdir(path, (error) => done(error ? null : ${HOLD})))`],
  ])('misses a release while it awaits %s and does not listen', async (_, attempt) => {
    const loop = `for (;; await once(watcher, 'change', { signal })) { const hold = await ${attempt}; if (hold) return hold; }`;
    expect((await search(watching(loop), {}, TAKE)).verdicts).toEqual(['wedged']);
  });

  test("is found stuck on a dead holder's lock, though its own events would keep it from sleeping", async () => {
    const members = watching(`let changed, wake;
      watcher.on('change', () => { changed = true; wake?.(); });
      for (const own = path + process.pid; !signal.aborted; ) {
        changed = false;
        await fs.promises.mkdir(own).then(() => fs.promises.rmdir(own));
        const hold = await take(path);
        if (hold) return hold;
        if (!changed) await new Promise((go) => (wake = go));
      }`);
    expect((await search(members, { from: 'dead-holder' }, TAKE, 'wedged')).find('wedged')).toBeDefined();
  });

  test('misses none if it listens before it tries', async () => {
    const members = watching(`for (;;) {
      const changed = once(watcher, 'change', { signal });
      changed.catch(() => {});
      const hold = await take(path);
      if (hold) return hold;
      await changed;
    }`);
    expect((await search(members, {}, TAKE)).verdicts).toEqual(['exhausted']);
  });
});
