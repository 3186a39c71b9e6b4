// A search wakes a waiter once a round, unless the lock is seen to count its tries.
import { expect, test } from 'vitest';
import { findRace, search } from '../testing/small-locks.ts';

const FROM_DEAD_HOLDER = { from: 'dead-holder' };

/** A folder with its owner's pid in it, put in place by a rename. `recover` runs once `isDue` and the owner is dead. */
const waiting = (isDue, recover, sleepMs = 10) => `async acquire({ path, leaseMs, signal }) {
  const [own, since] = [path + '.' + process.pid, Date.now()];
  fs.mkdirSync(own + '/' + process.pid, { recursive: true });
  for (let failures = 1; ; failures++) {
    try { fs.renameSync(own, path); return { release: () => fs.rmSync(path + '/' + process.pid, { recursive: true, force: true }) }; } catch {}
    const [owner] = ${isDue} ? fs.readdirSync(path) : [];
    let isDead = false;
    try { if (owner) process.kill(Number(owner), 0); } catch { isDead = true; }
    if (isDead) try { ${recover}; continue; } catch {}
    await sleep(${sleepMs}, null, { signal });
  }
}`;
const OF_THAT_OWNER = "fs.rmdirSync(path + '/' + owner)";
const OF_ANY_OWNER = "fs.rmdirSync(path + '/' + fs.readdirSync(path)[0])";

test.each([3, 7])('a race in a recovery that begins at failure %i is found', async (count) => {
  const { trace } = await findRace(waiting(`failures % ${count} === 0`, OF_ANY_OWNER), FROM_DEAD_HOLDER);
  expect(trace.steps.filter(({ name }) => name === 'timer').length).toBeGreaterThanOrEqual(2 * (count - 1));
});

test('a sound recovery of that kind is covered, and the verdict says how far', async () => {
  const { rows } = await search(waiting('failures % 3 === 0', OF_THAT_OWNER), FROM_DEAD_HOLDER);
  expect(rows).toMatchObject([{ verdict: 'exhausted', detail: expect.stringContaining('with the 2 wake-ups') }]);
});

test('wake-ups that only pass the time are left to pauses', async () => {
  const flags = { ...FROM_DEAD_HOLDER, pauses: '1', 'pause-for': '400ms', 'wedge-after': '500ms' };
  const { rows } = await search(waiting('Date.now() - since > 200', OF_THAT_OWNER), flags);
  expect(rows).toMatchObject([{ verdict: 'exhausted', detail: expect.not.stringContaining('was seen to need') }]);
});

test('a lease that is measured in sleeps is no pass, and no accusation', async () => {
  const members = `expires: true, ${waiting('failures > 1.5 * leaseMs / 100', OF_THAT_OWNER, 100)}`;
  const { rows } = await search(members, { ...FROM_DEAD_HOLDER, 'wedge-after': '3s' });
  expect(rows).toMatchObject([{ verdict: 'unsupported', detail: expect.stringContaining('counts its sleeps') }]);
});

test.each([
  ['leaves its ticket behind is wedged', '', 'wedged'],
  ['takes its ticket along is covered', "fs.mkdirSync(dir + '/done' + ticket);", 'exhausted'],
])('a queue in which a waiter that gives up %s', async (_, tidy, verdict) => {
  const members = `async acquire({ dir }) {
    let ticket = 0;
    while (!tries(() => fs.mkdirSync(dir + '/ticket' + ticket))) ticket++;
    for (let polls = 0; polls < 5; polls++, await sleep(5)) {
      const names = fs.readdirSync(dir);
      if (Array.from({ length: ticket }).every((_, earlier) => names.includes('done' + earlier)))
        return { release: () => fs.mkdirSync(dir + '/done' + ticket) };
    }
    ${tidy}
    throw new Error('timed out');
  }`;
  expect((await search(members)).verdicts).toEqual([verdict]);
});

test('what is left open after a waiter has given up is no pass', async () => {
  const members = `async acquire({ dir, path }) {
    const release = () => { while (fs.existsSync(dir + '/gave-up')); fs.rmdirSync(path); };
    for (let polls = 0; polls < 5; polls++, await sleep(5)) if (tries(() => fs.mkdirSync(path))) return { release };
    fs.mkdirSync(dir + '/gave-up');
    throw new Error('timed out');
  }`;
  const { rows } = await search(members);
  expect(rows).toMatchObject([{ verdict: 'budget', detail: expect.stringContaining('cut short') }]);
});

test.each([
  ['tries === 5', 'wedged'],
  ['!hold', 'exhausted'],
])('a waiter whose last try may win, and that gives up if `%s`, is %s', async (hasFailed, verdict) => {
  const members = `async acquire({ path }) {
    let [hold, tries] = [folder(path), 0];
    for (; !hold && tries < 5; tries++) hold = (await sleep(5), folder(path));
    if (${hasFailed}) throw new Error('timed out');
    return hold;
  }`;
  expect((await search(members)).verdicts).toEqual([verdict]);
});
