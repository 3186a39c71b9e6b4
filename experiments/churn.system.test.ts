import { expect, test } from 'vitest';
import { packageRoot } from '../harness/support/package.ts';
import { distinct, run, writeLock } from '../harness/testing/cli.ts';

const KERNEL = `import { createRequire } from 'node:module';
const koffi = createRequire('${packageRoot}/')('koffi');
const libc = koffi.load('libc.so.6');
const flock = libc.func('int flock(int, int)');
const lockf = libc.func('int lockf(int, int, long)');
const until = async (condition) => { while (!condition()) await new Promise((go) => setTimeout(go, 1)); };`;

test('queue has no overtakes, and every write of every hold is accounted for', async () => {
  const { trials, summary } = await run('--exp churn --locks queue,mkdir --procs 4 --trials 2');
  expect(distinct(trials, 'verdict')).toEqual(['ok']);
  expect(summary[0]).toMatchObject({ lock: 'queue', overtakes: '0', lost_updates: '0', refused_writes: '0' });
  for (const row of trials) {
    expect(Number(row.acquisitions)).toBeGreaterThanOrEqual(4);
    expect(row.accepted_writes).toBe(row.acquisitions);
    expect(Number(row.calls_per_handover)).toBeGreaterThanOrEqual(5);
    expect(Number(row.wait_p95_ms)).toBeGreaterThanOrEqual(Number(row.wait_p50_ms));
  }
});

test('a contender that is served ahead of one known to wait is an overtake', async () => {
  // c1 is refused until c0 has had the lock again after that.
  const lock = writeLock(
    `async tryAcquire({ path, dir, id }) {
      if (id.startsWith('c1')) {
        if (turn++ === 1) fs.writeFileSync(dir + '/waiting', '');
        return fs.existsSync(dir + '/overtaken') ? excl(path) : null;
      }
      if (turn === 0) await until(() => fs.existsSync(dir + '/waiting'));
      const hold = excl(path);
      if (turn++ === 1) process.nextTick(() => fs.writeFileSync(dir + '/overtaken', ''));
      return hold;
    }`,
    `${KERNEL} let turn = 0;`,
  );
  const { trials } = await run(`--exp churn --procs 2 --trials 1 --wedge-after 20s --locks ${lock}`);
  expect(Number(trials[0].overtakes)).toBeGreaterThan(0);
});

test('flock, then unlink at release, ends with two inodes locked', async () => {
  // c1 opens the file while c0 holds it, and locks that inode once it is unlinked and a new one is locked too.
  const lock = writeLock(
    `async tryAcquire({ path, dir, id }) {
      const first = !seen.has(dir);
      seen.add(dir);
      const late = id.startsWith('c1') && first;
      if (late) await until(() => fs.existsSync(path));
      const fd = fs.openSync(path, 'a');
      if (late) { fs.writeFileSync(dir + '/opened', ''); await until(() => fs.existsSync(dir + '/again')); }
      else if (first) await until(() => fs.existsSync(dir + '/opened'));
      if (flock(fd, 6) !== 0) return fs.closeSync(fd), null;
      // Each of these runs once the hold has been reported, and before it can be released.
      if (late) process.nextTick(() => fs.writeFileSync(dir + '/both', ''));
      else if (!first) process.nextTick(() => { fs.writeFileSync(dir + '/again', ''); while (!fs.existsSync(dir + '/both')); });
      return { release() { fs.rmSync(path, { force: true }); fs.closeSync(fd); } };
    }`,
    `${KERNEL} const seen = new Set();`,
  );
  const { trials } = await run(`--exp churn --procs 2 --trials 1 --wedge-after 20s --locks ${lock}`);
  expect(trials[0].verdict).toBe('multi-leader');
});

test('an fcntl lock is dropped when its holder reads the file', async () => {
  const lock = writeLock(
    `async tryAcquire({ path }) {
      const fd = fs.openSync(path, 'a');
      await until(() => lockf(fd, 2, 0) === 0);
      fs.readFileSync(path);
      return { release: () => fs.closeSync(fd) };
    }`,
    KERNEL,
  );
  const { trials } = await run(`--exp race --procs 3 --trials 1 --locks ${lock}`);
  expect(trials).toMatchObject([{ verdict: 'multi-leader', max_leaders: '3' }]);
});

test('random kills and stops accuse no correct lock', async () => {
  const { trials } = await run('--exp soak --locks mkdir,lease-fenced,queue,flock,fcntl --procs 4 --trials 1');
  expect(trials.map((row) => [row.multi_leader, row.damaged, row.wedged, row.error].join())).toEqual(
    Array(5).fill('false,false,false,false'),
  );
  expect(distinct(trials, 'fault_fired')).toEqual(['true']);
});

test('the soak does accuse a lock that lets a rival in beside a holder', async () => {
  // Each waits, once its hold is reported and before it can be released, until it has seen another's.
  const lock = writeLock(`async tryAcquire({ dir, id }) {
    process.nextTick(() => { fs.writeFileSync(dir + '/' + id, ''); while (fs.readdirSync(dir).length < 2); });
    return { release() {} };
  }`);
  const { trials } = await run(`--exp soak --procs 4 --trials 1 --locks ${lock}`);
  expect(trials[0].verdict).toBe('multi-leader');
});

test('a lock that is never released wedges in churn', async () => {
  const lock = writeLock('async tryAcquire({ path }) { return excl(path) && { release() {} } }');
  const { trials } = await run(`--exp churn --procs 2 --trials 1 --wedge-after 200ms --locks ${lock}`);
  expect(trials).toMatchObject([{ verdict: 'wedged', acquisitions: '1' }]);
});
