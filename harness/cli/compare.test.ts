import { expect, test } from 'vitest';
import { lockrace, run, tempDir, writeLock } from '../testing/cli.ts';

const race = async (lock, trials = 6, more = '--exp race') =>
  (await run(`${more} --trials ${trials} --procs 2 --locks ${lock}`)).out;
const compare = (before, after, ...flags) => lockrace(['compare', before, after, ...flags]);
const alwaysGrants = () => writeLock('async tryAcquire() { return { release() {} } }');

test('a fix, a regression and a flaw that stays', async () => {
  const [broken, fixed] = [await race(alwaysGrants()), await race('o-excl')];
  expect(await compare(broken, fixed, '--check')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/race +│ multi-leader 6\/6 +│ ok 6\/6 +│ FIXED: multi-leader/),
  });
  expect(await compare(fixed, broken, '--check')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('NEW: multi-leader'),
  });
  expect((await compare(fixed, broken)).exitCode).toBe(0);
  expect((await compare(broken, broken, '--check')).stdout).toContain('still: multi-leader');
});

test('too few trials, errors and a missing experiment are never a fix', async () => {
  const broken = await race(alwaysGrants(), 1);
  expect((await compare(broken, await race('o-excl', 1))).stdout).toContain('could be chance');
  const throwing = await compare(broken, await race(writeLock('async tryAcquire() { throw 1 }'), 1), '--check');
  expect([throwing.exitCode, throwing.stdout]).toEqual([3, expect.stringContaining('cannot tell')]);
  const dropped = await compare(await race('o-excl', 1, '--exp race,term'), await race('o-excl', 1), '--check');
  expect([dropped.exitCode, dropped.stdout]).toEqual([3, expect.stringContaining('not run')]);
});

test('folders that cannot be compared are refused', async () => {
  const [raced, termed] = [await race('o-excl', 1), await race('o-excl', 1, '--exp term')];
  expect(await compare(raced, termed)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('in common') });
  expect(await compare(raced, tempDir())).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('manifest') });
});

test('searches are compared by kind of finding, and a narrower one fixes nothing', async () => {
  const search = async (lock, crashes) =>
    (await run(`explore --crashes ${crashes} --pauses 0 --from free --budget 4m --locks ${lock}`)).out;
  const [wedging, fixed] = [await search('o-excl', 1), await search('mkdir', 1)];
  expect(await compare(wedging, fixed, '--check')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('FIXED: wedged'),
  });
  expect(await compare(fixed, wedging, '--check')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('NEW: wedged'),
  });
  const narrower = await compare(wedging, await search('o-excl', 0), '--check');
  expect([narrower.exitCode, narrower.stdout]).toEqual([3, expect.not.stringContaining('FIXED')]);
});
