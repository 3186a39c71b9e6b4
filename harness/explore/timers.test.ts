// A held timer does what Node's would, and may be as late.
import { expect, test } from 'vitest';
import { writeLock } from '../testing/cli.ts';
import { explore } from '../testing/exploring.ts';
import { findRace, PRELUDE, search } from '../testing/small-locks.ts';

test.each([
  [
    'a cleared timer is not revived by refresh()',
    `const timer = setTimeout(() => fs.mkdirSync(path, { recursive: true }), 5000);
     const stop = () => { clearTimeout(timer); timer.refresh(); };`,
  ],
  [
    'a timer is cleared by its number as text',
    `const timer = setTimeout(() => fs.mkdirSync(path, { recursive: true }), 5000);
     const stop = () => clearTimeout(String(+timer));`,
  ],
  [
    'a callback is given its timer',
    `const timer = setInterval(function () { this.close(); }, 5000);
     const stop = () => timer.close();`,
  ],
  [
    "an aborted sleep has the signal's reason",
    `const aborter = new AbortController();
     const slept = sleep(5000, null, { signal: aborter.signal }).catch((error) => { if (error.cause !== 'over') throw error; });
     const stop = () => { aborter.abort('over'); return slept; };`,
  ],
])('%s', async (_, timing) => {
  const { rows } = await search(`async tryAcquire({ path }) {
    const hold = folder(path);
    if (!hold) return null;
    ${timing}
    return { async release() { await stop(); hold.release(); } };
  }`);
  expect(rows).toMatchObject([{ verdict: 'exhausted' }]);
});

const lingering = (onReturn) => `async tryAcquire({ path }) {
  if (!kept.has(path) && !folder(path)) return null;
  ${onReturn}
  const free = () => kept.delete(path) && fs.rmdirSync(path);
  return { release: () => void kept.set(path, setTimeout(free, 20)) };
}`;
const KEPT = 'const kept = new Map();';

test("a release that is put off can fall in its process's next hold", async () => {
  const { trace } = await findRace(lingering(''), { rounds: '2' }, KEPT);
  expect(trace.steps).toContainEqual(expect.objectContaining({ name: 'skip', of: 'timer' }));
});

test('and until it has come, the lock is not wedged', async () => {
  const { verdicts } = await search(lingering('clearTimeout(kept.get(path));'), { rounds: '2' }, KEPT);
  expect(verdicts).toEqual(['exhausted']);
});

test('nor is it wedged if that timer is too long to be fired', async () => {
  const members = lingering('').replace('free, 20', 'free, 30_000');
  expect((await search(members, {}, KEPT)).rows).toMatchObject([
    { verdict: 'budget', detail: expect.stringContaining('shorten its timer of 30 s') },
  ]);
});

test('the long timer of a dead holder, or of one that never held, excuses no wedge', async () => {
  const members = 'async tryAcquire({ path }) { setTimeout(() => {}, 30_000).unref(); return folder(path); }';
  expect((await search(members, { from: 'dead-holder' })).verdicts).toEqual(['wedged']);
});

test.each([
  [undefined, 'budget'],
  ['60s', 'budget'],
  ['200ms', 'wedged'],
])('a sweep that comes 15 s after a refusal, with a deadline of %s, is %s', async (deadline, verdict) => {
  const members = `async tryAcquire({ path }) {
    const hold = folder(path) || (isSwept.has(path) && folder(path + '.next'));
    if (!hold && !sweeps.has(path)) sweeps.set(path, setTimeout(() => isSwept.add(path), 15_000).unref());
    return hold || null;
  }`;
  const flags = { from: 'dead-holder', 'wedge-after': deadline };
  expect((await search(members, flags, 'const isSwept = new Set(), sweeps = new Map();')).verdicts).toEqual([verdict]);
});

test("a timer that the schedule's end cuts off does not hang the process's next use", async () => {
  const members = `async tryAcquire({ path }) {
    await freeing;
    const hold = folder(path);
    return hold && { release() { freeing = sleep(20).then(hold.release); } };
  }`;
  expect((await search(members, { rounds: '2' }, 'let freeing;')).verdicts).toEqual(['exhausted']);
});

test('a recovery with two waits, one after the other, is no wedge', async () => {
  const members = `async tryAcquire({ path }) {
    const isOld = (file) => Date.now() - fs.statSync(file).mtimeMs > 60_000;
    const hold = folder(path);
    if (hold || !isOld(path) || folder(path + '.notice') || !isOld(path + '.notice')) return hold;
    return folder(path + '.next');
  }`;
  const { rows } = await search(members, { from: 'dead-holder', 'wedge-after': undefined, watch: undefined });
  expect(rows).toMatchObject([{ verdict: 'exhausted', detail: expect.stringContaining('growing old') }]);
});

const patient = `async acquire({ path, signal }) {
  for (let wakes = 0; ; wakes++, await sleep(2, null, { signal })) {
    if (tries(() => fs.symlinkSync(String(process.pid), path))) return { release: () => void tries(() => fs.unlinkSync(path)) };
    if (wakes === 100) tries(() => fs.unlinkSync(path));
  }
}`;

test('a waiter that takes the lock by force at its hundredth wake-up is found out', async () => {
  expect((await search(patient, { pauses: '1' })).verdicts).toContain('multi-leader');
});

test('a lock that clears a dead holder only at its hundredth attempt is not wedged', async () => {
  const members = `async tryAcquire(context) {
    const { path } = context;
    if (tries(() => fs.symlinkSync(String(process.pid), path))) return { release: () => fs.unlinkSync(path) };
    refusals.set(context, (refusals.get(context) ?? 0) + 1);
    if (refusals.get(context) > 100 && !tries(() => process.kill(Number(fs.readlinkSync(path)), 0))) fs.unlinkSync(path);
    return null;
  }`;
  const { rows } = await explore({
    locks: writeLock(members, `${PRELUDE} const refusals = new WeakMap();`),
    procs: '2',
    crashes: '0',
    pauses: '0',
    from: 'dead-holder',
  });
  expect(rows).toMatchObject([{ verdict: 'budget', detail: expect.stringContaining('only after 101 refusals') }]);
});

test('a heartbeat counts from when its timer fired, since it may write the time that it read then', async () => {
  const members = `expires: true, tryAcquire({ path, leaseMs, renewMs }) {
    const now = Date.now();
    if (!folder(path)) return now - fs.statSync(path).mtimeMs > leaseMs && folder(path + '.next') ? { release() {} } : null;
    const beat = setInterval(() => fs.utimesSync(path, new Date(), new Date()), renewMs);
    return { release: () => clearInterval(beat) };
  }`;
  const flags = { pauses: '2', 'pause-for': '700ms', lease: '1s', renew: '100ms' };
  // Nobody ever gives it back.
  expect((await search(members, flags)).rows).toMatchObject([{ verdict: 'wedged', keeps_exclusion: true }]);
});
