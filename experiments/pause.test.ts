import { expect, test } from 'vitest';
import { distinct, readCsv, run, writeLock } from '../harness/testing/cli.ts';

const byVariant = (trials, ...columns) =>
  Object.fromEntries(trials.map((row) => [row.variant, columns.map((column) => row[column]).join(' ')]));
// Renewals are rare, so that a pause seldom lands inside one, and the lease outlasts a stall.
const PAUSE = '--exp pause --procs 2 --trials 4 --lease 2s --renew 1500ms --watch 50ms';

// A lease that is never renewed: nothing but the experiment decides the order of its calls.
const UNRENEWED_LEASE = `expires: true, async tryAcquire({ path, leaseMs }) {
  const stats = fs.statSync(path, { throwIfNoEntry: false });
  if (stats && Date.now() > stats.mtimeMs + leaseMs) fs.unlinkSync(path);
  return excl(path) && { release: () => fs.rmSync(path, { force: true }) };
}`;

test('a plain lease loses an update to a paused holder, and its late release lets a second leader in', async () => {
  const { trials, exitCode } = await run(
    '--exp pause --procs 2 --trials 3 --lease 3s --renew 50ms --watch 50ms --check',
    ['--locks', writeLock(UNRENEWED_LEASE)],
  );
  expect(byVariant(trials, 'verdict', 'lost_updates', 'evicted', 'fault_fired')).toEqual({
    stopped: 'damaged 1 true true',
    'blocked event loop': 'damaged 1 true true',
    'late release': 'multi-leader 0 true true',
  });
  expect(exitCode).toBe(1);
});

test('the published lease does damage', async () => {
  const { summary } = await run(`${PAUSE} --locks lease`);
  expect(summary.filter((row) => row.damaged_trials === '1').length).toBeGreaterThan(0);
});

test('fencing refuses the late write, and without it the same lock does damage', async () => {
  const [fenced, unfenced] = await Promise.all([
    run(`${PAUSE} --locks lease-fenced`),
    run(`${PAUSE} --locks lease-fenced --lock-option fencing=off`),
  ]);
  expect(distinct(fenced.trials, 'verdict')).toEqual(['ok']);
  expect(byVariant(fenced.trials, 'refused_writes')).toMatchObject({
    stopped: '1',
    'blocked event loop': '1',
    'late release': '0',
  });
  expect(Number(fenced.trials.find((row) => row.variant === 'stopped').stale_belief_ms)).toBeGreaterThan(0);
  expect(byVariant(unfenced.trials, 'verdict', 'out_of_order_writes')['stopped, unfenced']).toBe('damaged 1');
});

test('a lock that does not expire keeps everyone out, which is no wedge', async () => {
  const { trials } = await run('--exp pause --procs 3 --trials 4 --locks mkdir,queue,flock');
  expect(new Set(trials.map((row) => `${row.verdict} ${row.evicted} ${row.fault_fired}`))).toEqual(
    new Set(['ok false true']),
  );
});

test('tokens that do not rise protect nothing', async () => {
  const lock = writeLock(UNRENEWED_LEASE.replace('{ release', '{ token: 7, release'));
  const { trials } = await run(`--exp pause --procs 2 --trials 1 --lease 3s --renew 50ms --watch 50ms --locks ${lock}`);
  expect(trials).toMatchObject([{ verdict: 'damaged', refused_writes: '0' }]);
});

test('a sweep gives the trade-off as CSV', async () => {
  const { out } = await run(
    '--exp pause --locks lease-fenced --procs 2 --trials 2 --lease 1s,1m --renew 100ms --watch 20ms --pause-for 50ms,5s',
  );
  const rows = readCsv(out, 'tradeoff.csv');
  expect(rows.map((row) => `${row.lease_ms} ${row.pause_ms}`)).toEqual([
    '1000 50',
    '1000 5000',
    '60000 50',
    '60000 5000',
  ]);
  expect(rows.slice(1).map((row) => row.eviction_rate)).toEqual(['1', '0', '0']);
});
