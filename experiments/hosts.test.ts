import { describe, expect, test } from 'vitest';
import { distinct, run, writeLock } from '../harness/testing/cli.ts';
import { lacksContainers } from '../harness/testing/requires.ts';

const verdicts = (trials) => Object.fromEntries(trials.map((row) => [row.variant, row.verdict]));
// No renewal falls inside a trial, and no stall ends a lease.
const LONG_LEASE = '--lease 1m --renew 30s --watch 20ms';

describe('skew', () => {
  test('a fast or slow clock takes a healthy lease, and the tokens still prevent damage', async () => {
    const { trials } = await run(`--exp skew --locks lease,lease-fenced --procs 2 --trials 3 ${LONG_LEASE}`);
    const outcomes = new Set(trials.map((row) => `${row.lock} ${row.verdict} ${row.damaged} ${row.refused_writes}`));
    expect([...outcomes]).toEqual(['lease multi-leader true 0', 'lease-fenced multi-leader false 1']);
  });

  test("a clock that goes back after a crash wedges a lock that trusts its file's age", async () => {
    const lock = writeLock(
      `expires: true, async tryAcquire({ path, leaseMs }) {
        if (clock() - fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs > leaseMs) fs.unlinkSync(path);
        return excl(path) && { release: () => fs.rmSync(path, { force: true }) };
      }`,
      'const clock = Date.now;',
    );
    const { trials } = await run(
      `--exp skew --procs 2 --trials 4 --lease 2s --watch 20ms --wedge-after 3s --locks ${lock}`,
    );
    expect(verdicts(trials)['back after a crash']).toBe('wedged');
  });

  test('a lock with no clock does not notice, and workers get their clocks back', async () => {
    const { trials } = await run('--exp skew,term --locks mkdir,flock --procs 3 --trials 4');
    expect([distinct(trials, 'verdict'), distinct(trials, 'fault_fired')]).toEqual([['ok'], ['true']]);
  });
});

test('a cloned machine id gives mkdir two leaders, and does nothing to a lock without identities', async () => {
  const { trials } = await run('--exp clone --locks mkdir,o-excl --procs 3 --trials 2');
  expect(trials.map((row) => `${row.verdict} ${row.damaged}`)).toEqual([
    'multi-leader true',
    'ok false',
    'multi-leader true',
    'ok false',
  ]);
});

describe.skipIf(lacksContainers())('namespaces', () => {
  const pidFile = (isStale) =>
    writeLock(
      `async tryAcquire({ path }) {
        if (fs.existsSync(path)) {
          const [pid, boot] = fs.readFileSync(path, 'utf8').split(' ');
          if (!(${isStale})) return null;
        }
        fs.writeFileSync(path, process.pid + ' ' + bootId());
        return { release() {} };
      }`,
      `const isDead = (pid) => { try { return !process.kill(+pid, 0) } catch { return true } };
      const bootId = () => fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8');`,
    );
  const containers = async (lock) =>
    verdicts((await run(`--exp containers --procs 2 --trials 3 --wedge-after 300ms --locks ${lock}`)).trials);

  test('a lock that trusts kill(pid, 0) has two leaders across containers, and wedges on a restart', async () => {
    expect(await containers(pidFile('isDead(pid)'))).toEqual({
      'pid looks dead': 'multi-leader',
      'pid looks like its own': 'ok',
      'restart under the same pid': 'wedged',
    });
  });

  test('so has one that spares a young lock', async () => {
    const lock = pidFile('isDead(pid) && Date.now() - fs.statSync(path).mtimeMs > 1000');
    const { trials } = await run(`--exp containers --procs 2 --trials 1 --locks ${lock}`);
    expect(trials).toMatchObject([{ variant: 'pid looks dead', verdict: 'multi-leader' }]);
  });

  test('one that takes its own pid for a leftover has two leaders', async () => {
    expect(await containers(pidFile('+pid === process.pid'))).toMatchObject({
      'pid looks like its own': 'multi-leader',
      'restart under the same pid': 'ok',
    });
  });

  test('mkdir never has two leaders, and waits for good for a namespace that has gone; flock needs neither', async () => {
    expect(Object.values(await containers('mkdir')).sort()).toEqual(['ok', 'ok', 'wedged']);
    expect(Object.values(await containers('flock'))).toEqual(['ok', 'ok', 'ok']);
  });

  test("a clone reaches a lock that reads the kernel's boot id itself", async () => {
    const { trials } = await run(`--exp clone --procs 2 --trials 1 --locks ${pidFile('boot !== bootId()')}`);
    expect(trials[0].verdict).toBe('multi-leader');
  });
});

test('without unshare, containers is unsupported', async () => {
  const { trials } = await run('--exp containers --locks mkdir --procs 2 --trials 1', [], {
    env: { PATH: '/nonexistent' },
  });
  expect(trials).toMatchObject([{ verdict: 'unsupported', detail: expect.stringContaining('namespaces') }]);
});
