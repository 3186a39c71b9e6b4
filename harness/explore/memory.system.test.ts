// Locks that act on what their process remembers: its first use, its start, its first folder, or how often it has tried.
import { describe, expect, test } from 'vitest';
import { run, writeLock } from '../testing/cli.ts';
import { replay } from '../testing/exploring.ts';
import { findRace, PRELUDE, search } from '../testing/small-locks.ts';

const NO_DEADLINE = { 'wedge-after': undefined, watch: undefined };

describe('a flaw that needs two variations', () => {
  test('a first use, and a long pause', async () => {
    const members = `async tryAcquire({ path }) {
      if (uses++ === 0) tries(() => Date.now() - fs.statSync(path).mtimeMs > 60_000 && fs.rmdirSync(path));
      return folder(path);
    }`;
    const { trace } = await findRace(members, { from: 'dead-holder' }, 'let uses = 0;');
    expect(trace.variation).toBe('first-use');
    expect(trace.steps).toContainEqual({ type: 'pause', ms: 70_000 });
  });

  test('a long pause, and calls in reverse', async () => {
    const members = `expires: true, async tryAcquire({ path }) {
      const isOld = () => Date.now() - fs.statSync(path).mtimeMs > 20_000, hold = { release() {} };
      if (folder(path)) return hold;
      const guard = isOld() && folder(path + '.guard');
      if (!guard) return null;
      if (!isOld()) return guard.release() ?? null;
      await Promise.all([fs.promises.utimes(path, new Date(), new Date()), fs.promises.rmdir(path + '.guard')]);
      return hold;
    }`;
    expect((await findRace(members, { from: 'dead-holder' })).trace.variation).toBe('reversed-calls');
  });

  test('a first use, and calls in reverse, both of which its trace keeps', async () => {
    const members = `async tryAcquire({ path }) {
      const hold = folder(path);
      if (!hold || uses++ > 0) return hold;
      fs.mkdirSync(path + '/probe');
      return { release: () => Promise.allSettled([path + '/probe', path].map((one) => fs.promises.rmdir(one))) };
    }`;
    const { trace, file } = (await search(members, {}, 'let uses = 0;', 'wedged')).find('wedged');
    expect(trace).toMatchObject({ variation: 'reversed-calls', moreVariations: ['first-use'] });
    expect((await replay(file)).status).toBe('reproduced');
  });
});

describe('a throw after a long pause', () => {
  test('is an error in an acquire that began after it', async () => {
    const members = `expires: true, async tryAcquire({ path }) {
      if (folder(path)) return { release() {} };
      if (Date.now() - fs.statSync(path).mtimeMs < 20_000) return null;
      fs.mkdirSync(path + '.next');
      return { release() {} };
    }`;
    const { row } = (await search(members, { from: 'dead-holder' }, '', 'error')).find('error');
    expect(row.detail).toContain('EEXIST');
  });

  test('is only mentioned if the thrower stood still through it', async () => {
    const members = `async tryAcquire({ path }) {
      const since = Date.now();
      fs.existsSync(path);
      if (Date.now() - since > 60_000) throw new Error('out of time');
      return folder(path);
    }`;
    const { rows } = await search(members, { pauses: '1' });
    expect(rows).toMatchObject([{ verdict: 'exhausted', detail: expect.stringContaining('may rightly throw') }]);
  });
});

describe('the start of a process', () => {
  test.each(['Date.now() - process.uptime() * 1000', 'performance.timeOrigin', 'loadedAt'])(
    'is noticed if the lock acts on it: %s',
    async (start) => {
      const members = `async tryAcquire({ path }) {
        tries(() => fs.statSync(path).mtimeMs < ${start} && fs.rmdirSync(path));
        return folder(path);
      }`;
      const { rows } = await search(members, {}, 'const loadedAt = Date.now();');
      expect(rows).toMatchObject([{ verdict: 'unsupported', detail: expect.stringContaining('when its process') }]);
    },
  );

  test('is no cause for an error, though the lock hangs on a clock from before it', async () => {
    const members = 'async tryAcquire({ path }) { while (Date.now() < loadedAt); return folder(path); }';
    expect((await search(members, {}, 'const loadedAt = Date.now();')).verdicts).toEqual(['unsupported']);
  });

  test('does not make time run backwards for a lock that remembers it', async () => {
    const members = `async tryAcquire({ path }) {
      if (Date.now() < last - 1000) throw new Error('the clock moved backwards');
      last = Date.now();
      return folder(path);
    }`;
    expect((await search(members, { 'pause-for': '1s' }, 'let last = 0;')).verdicts).toEqual(['exhausted']);
  });

  test('is not noticed if the lock only measures a time from it', async () => {
    const members = `async tryAcquire({ path }) {
      const since = process.uptime(), hold = folder(path);
      return hold && process.uptime() - since > 60 ? (hold.release(), null) : hold;
    }`;
    expect((await search(members)).verdicts).toEqual(['exhausted']);
  });
});

describe('a lock that recovers only after many tries is not wedged', () => {
  // Sound: each hold has a number of its own, and the next may be taken once it is done or its owner dead.
  const prelude = `const misses = new Map();
    const miss = (dir) => misses.set(dir, (misses.get(dir) ?? 0) + 1).get(dir);
    function take(dir, mayProbe) {
      const names = fs.readdirSync(dir);
      let n = 0;
      while (names.includes('g' + n)) n++;
      const isAlive = () => tries(() => process.kill(Number(fs.readlinkSync(dir + '/g' + (n - 1))), 0));
      if (n > 0 && !names.includes('done' + (n - 1)) && (!mayProbe() || isAlive())) return null;
      const isWon = tries(() => fs.symlinkSync(String(process.pid), dir + '/g' + n));
      return isWon ? { release: () => fs.mkdirSync(dir + '/done' + n) } : null;
    }`;
  const tryLock = (mayProbe) => `async tryAcquire({ dir }) { return take(dir, () => ${mayProbe}); }`;
  const waiter = `async acquire({ dir }) {
    for (let round = 1; ; round++) {
      const hold = take(dir, () => round % 60 === 0);
      if (hold) return hold;
      await sleep(50);
    }
  }`;

  test.each([
    ['it counts its tries', tryLock('miss(dir) % 25 === 0'), NO_DEADLINE, /only after 24 refusals/],
    ['it draws lots', tryLock('Math.random() < 0.02'), NO_DEADLINE, /random draw|only after/],
    [
      'its tries fit in a simulated deadline',
      tryLock('miss(dir) % 25 === 0'),
      { 'wedge-after': '20s', watch: '300ms' },
      /replay/,
    ],
    ['its wake-ups do', waiter, { 'wedge-after': '20s', watch: '300ms' }, /replay/],
  ])('%s', async (_, members, flags, why) => {
    const { rows } = await search(members, { ...flags, from: 'dead-holder' }, prelude);
    expect(rows).toMatchObject([{ verdict: 'budget', detail: expect.stringMatching(why) }]);
  });
});

describe('a wedge is shown in a simulated wait', () => {
  test.each([
    ['though the waiter would use up its retries', 'for (let left = 50; left > 0; left--)', 'await sleep(100)', '20s'],
    // In real time it would outlast the test.
    ['though the waiter wakes itself', 'for (;;)', 'await nudge(dir)', '60m'],
  ])('%s', async (_, loop, wait, deadline) => {
    const members = `async acquire({ dir, path }) {
      ${loop} { const hold = folder(path); if (hold) return hold; ${wait}; }
      throw new Error('busy');
    }`;
    const prelude = `const nudge = (dir) => new Promise((done) => {
      const end = () => { watcher.close(); clearTimeout(timer); done(); };
      const watcher = fs.watch(dir, end), timer = setTimeout(end, 9500);
      folder(dir + '/' + process.pid).release();
    });`;
    const { find } = await search(members, { from: 'dead-holder', 'wedge-after': deadline }, prelude, 'wedged');
    expect(find('wedged').trace).toMatchObject({
      waits: 'simulated',
      detail: expect.stringMatching(/tried \d+ times/),
    });
  });
});

describe('a module that keeps to its first folder', () => {
  const prelude = 'let first; const take = (dir) => (fs.mkdirSync(dir, { recursive: true }), folder(dir + "/lock"));';
  const stuck = 'async tryAcquire({ dir }) { return take((first ??= dir)); }';
  const told = expect.stringContaining('first folder');

  test('is told so by a search, and not accused', async () => {
    expect((await search(stuck, {}, prelude)).rows).toMatchObject([{ verdict: 'error', detail: told }]);
  });

  test('and by trials', async () => {
    const { trials } = await run('--exp race --procs 2 --trials 12', ['--locks', writeLock(stuck, PRELUDE + prelude)]);
    expect(trials.filter(({ verdict }) => verdict !== 'ok')).toContainEqual(
      expect.objectContaining({ verdict: 'error', detail: told }),
    );
    expect(trials.filter(({ verdict }) => verdict !== 'ok' && verdict !== 'error')).toEqual([]);
  });

  test('but one that only looks there is not', async () => {
    const members =
      'async tryAcquire({ dir }) { fs.existsSync((first ??= dir) + "/lock"); return folder(Buffer.from(dir + "/lock")); }';
    expect((await search(members, {}, prelude)).verdicts).toEqual(['exhausted']);
  });
});
