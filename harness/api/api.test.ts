import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import * as api from '../index.ts';
import { compiled } from '../support/package.ts';
import { readCsv, tempDir, writeLock } from '../testing/cli.ts';
import { clearingLate } from '../testing/small-locks.ts';

const { assertExclusive, explore, replay, run } = api;
const asCsv = (rows, saved) =>
  rows.map((row) => Object.fromEntries(Object.keys(saved[0]).map((column) => [column, String(row[column] ?? '')])));

test('the surface is five functions', () => {
  expect(Object.keys(api).sort()).toEqual(['assertExclusive', 'audit', 'explore', 'replay', 'run']);
});

test('run returns the rows that it saves', async () => {
  const lock = pathToFileURL(
    writeLock('tryAcquire: async ({ path, options }) => options.on === "a=b" ? excl(path) : 0'),
  );
  const { folder, trials, summary } = await run({
    locks: [lock, 'mkdir'],
    exp: ['race', 'term'],
    procs: 2,
    trials: 2,
    wedgeAfter: '2s',
    lockOptions: { on: 'a=b' },
    out: tempDir(),
  });
  expect(trials.map(({ verdict, wedge_after_ms }) => [verdict, wedge_after_ms])).toEqual(Array(8).fill(['ok', 2000]));
  for (const [rows, file] of [
    [trials, 'trials.csv'],
    [summary, 'summary.csv'],
  ]) {
    const saved = readCsv(folder, file);
    expect(asCsv(rows, saved)).toEqual(saved);
  }
});

test('explore returns the rows that it saves, and replay follows their traces', async () => {
  const { folder, searches } = await explore({ locks: 'stat-then-create', crashes: 0, pauses: 0, out: tempDir() });
  const saved = readCsv(folder, 'explore.csv');
  expect(asCsv(searches, saved)).toEqual(saved);
  const trace = join(folder, searches.find(({ verdict }) => verdict === 'multi-leader').trace);
  expect(await replay(trace)).toMatchObject({ status: 'reproduced', verdict: 'multi-leader' });
  expect((await replay(trace, { locks: 'o-excl' })).status).not.toBe('reproduced');
});

test('assertExclusive fails with the trace, and passes a lock that only wedges', async () => {
  const out = tempDir();
  const error = await assertExclusive('stat-then-create', { out }).catch((thrown) => thrown);
  expect(error).toMatchObject({ name: 'AssertionError', message: expect.stringMatching(/exclusion.*open lock/s) });
  expect(JSON.parse(readFileSync(/replay (\S+)$/.exec(error.message)[1], 'utf8')).verdict).toBe('multi-leader');
  await assertExclusive('o-excl', { budget: '4m' });
});

test('a wedge that does not replay does not fail assertExclusive, and it points to pauseFor', async () => {
  // It outwaits a dead holder by counting its tries, which the virtual audit does not give it time for.
  const lock = writeLock(clearingLate(6));
  const warned = once(process, 'warning');
  await assertExclusive(lock, { crashes: 0, pauses: 0, pauseFor: '50ms', wedgeAfter: '2s' });
  expect((await warned)[0].message).toContain('pauseFor');
});

test('assertExclusive does not pass a lock whose tokens let the resource be damaged', async () => {
  const lock = writeLock(
    `expires: true,
    async tryAcquire({ path, id, leaseMs }) {
      const seen = readRegister(path, '0', id);
      const mine = [Date.now() + leaseMs, id].join();
      if (Date.now() <= parseInt(seen) || !swapRegister(path, seen, mine)) return null;
      return { token: 1, release: () => void swapRegister(path, mine, '0') };
    }`,
    `import { readRegister, swapRegister } from '${compiled('locks/support/register.js')}';`,
  );
  const options = { crashes: 0, pauseFor: '1200ms', wedgeAfter: '3s', out: tempDir() };
  await expect(assertExclusive(lock, options)).rejects.toThrow(/does not keep exclusion.*-damaged\.json/s);
});

test.each([
  ['throws', () => writeLock('async tryAcquire() { throw new Error("boom") }'), {}, /"error".*boom/],
  ['outlasts the budget', () => 'mkdir', { budget: '1ms' }, /"budget"/],
  [
    'has its state elsewhere',
    () => writeLock('async setUp() {}, async tryAcquire({ path }) { return excl(path) }'),
    {},
    /"unsupported"/,
  ],
])('assertExclusive does not pass a lock that %s', async (_, lock, options, message) => {
  await expect(assertExclusive(lock(), { ...options, out: tempDir() })).rejects.toThrow(message);
});

test.each([
  [{ trails: 3 }, 'did you mean "trials"?'],
  [{ lease: 2000 }, 'needs a duration with a unit'],
  [{ cold: 'no' }, 'the option cold cannot be "no"'],
  [{ locks: [] }, 'empty item'],
])('%j is refused before anything is written', async (options, message) => {
  const out = join(tempDir(), 'run');
  await expect(run({ ...options, out })).rejects.toThrow(message);
  expect(existsSync(out)).toBe(false);
});

test('an aborted run rejects, and is saved as partial', async () => {
  const [out, stop] = [tempDir(), new AbortController()];
  const running = run({ locks: 'o-excl', exp: 'race', procs: 2, trials: 1e6, out, signal: stop.signal });
  await expect.poll(() => readCsv(out, 'trials.csv').length, { timeout: 60_000 }).toBeGreaterThan(0);
  stop.abort(new Error('enough'));
  await expect(running).rejects.toThrow('enough');
  expect(JSON.parse(readFileSync(join(out, 'manifest.json'), 'utf8')).status).toBe('partial');
});
