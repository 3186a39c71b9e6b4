import fc from 'fast-check';
import { expect, test } from 'vitest';
import { run, writeLock, writeTemp } from '../testing/cli.ts';
import { inOrder } from './in-order.ts';
import { sharePools } from './pool-sizes.ts';

test('trials are passed on in order, whatever order they end in', () => {
  const all = [0, 1, 2, 3, 4, 5, 6];
  const property = fc.property(fc.shuffledSubarray(all), (arrivals) => {
    const saved = [];
    const add = inOrder((item) => saved.push(item));
    for (const index of arrivals) add(index, index);
    const firstMissing = all.find((index) => !arrivals.includes(index));
    expect(saved).toEqual(all.slice(0, firstMissing));
  });
  fc.assert(property, { seed: 1 });
});

test('every cell has room for a trial, and pools that are warm together fit the site', () => {
  const pace = { leaseMs: 300, slackMs: 0, workers: 90, cores: 2, startMs: 40 };
  const locks = [true, true, false, false, false, false].map((keepsNoState) => ({ known: { keepsNoState } }));
  const cell = fc.record({
    lock: fc.constantFrom(...locks),
    procs: fc.integer({ min: 2, max: 120 }),
    experiment: fc.record({ runsAlone: fc.boolean() }),
    timing: fc.record({ wedgeAfterMs: fc.constantFrom(500, 5000) }),
    pace: fc.constant(pace),
  });
  const property = fc.property(fc.array(cell, { minLength: 1 }), (cells) => {
    const turns = sharePools(cells, pace.workers, () => 30);
    expect(turns.flat().flatMap((pool) => pool.cells)).toHaveLength(cells.length);
    for (const pools of turns) {
      for (const pool of pools) expect(pool.cells.filter(({ procs }) => procs > pool.contenders)).toEqual([]);
      const total = pools.reduce((sum, { contenders }) => sum + contenders, 0);
      expect(total).toBeLessThanOrEqual(
        Math.max(pace.workers, ...(pools.length === 1 ? pools[0].cells : []).map(({ procs }) => procs)),
      );
    }
  });
  fc.assert(property, { seed: 1 });
});

test('interleaved locks of users never meet in one process', async () => {
  const jealous = (name) =>
    writeTemp(
      `${name}.mjs`,
      `import lock from '${writeLock('tryAcquire: async ({ path }) => excl(path)')}';
      if (globalThis.taken) throw new Error('another lock is here');
      globalThis.taken = true;
      export default { ...lock, name: '${name}' };`,
    );
  const { trials } = await run(`--exp race,term --procs 2,3 --trials 3 --locks ${jealous('a')},o-excl,${jealous('b')}`);
  expect(trials.map(({ trial, verdict }) => `${trial} ${verdict}`)).toEqual(
    ['1 ok', '2 ok', '3 ok'].flatMap((row) => Array(12).fill(row)),
  );
});

test('a trial says when it ran, at what load, and whether its attempts overlapped', async () => {
  // Each attempt waits until both have begun.
  const together = writeLock(`async tryAcquire({ dir, path, id }) {
    fs.writeFileSync(dir + '/' + id, '');
    while (fs.readdirSync(dir).length < 2) await new Promise((done) => setTimeout(done, 1));
    return excl(path);
  }`);
  const { trials, summary, stdout } = await run(`--exp race --procs 2 --trials 2 --locks ${together}`);
  expect(trials).toMatchObject(Array(2).fill({ attempts_overlapped: 'true', rival_attempts: '1' }));
  for (const row of trials)
    expect(`${row.started_at} ${row.duration_ms} ${row.load}`).toMatch(/^20\S+Z [\d.]+ [\d.]+$/);
  expect([summary[0].overlapped_trials, stdout.includes('overlapped in few')]).toEqual(['2', false]);
});
