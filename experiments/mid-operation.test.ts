import { expect, test } from 'vitest';
import { distinct, run, writeLock } from '../harness/testing/cli.ts';

const wedges = (trials) =>
  distinct(
    trials.filter((row) => row.verdict === 'wedged'),
    'variant',
  );

test('lease wedges only between the truncate and the write of a renewal', async () => {
  const { trials } = await run('--exp mid-renew --locks lease --procs 2 --trials 7');
  expect([distinct(trials, 'variant').length, wedges(trials)]).toEqual([7, ['after call 5: open lock (w)']]);
  expect(distinct(trials, 'verdict')).toEqual(['ok', 'wedged']);
});

test('mkdir-naive wedges whenever its directory has no owner', async () => {
  const { trials } = await run('--exp mid-acquire,mid-release --locks mkdir-naive --procs 2 --trials 4');
  expect(wedges(trials)).toEqual([
    'after call 1: mkdir lock',
    'after call 1: unlink lock/owner',
    'after call 2: open lock/owner (w)',
  ]);
});

test('the correct locks recover from a crash at every point', async () => {
  const { trials } = await run(
    '--exp mid-acquire,mid-renew,mid-release --locks lease-fenced,queue,flock,fcntl --procs 2 --trials 9',
  );
  const doNotRenew = trials.filter((row) => row.verdict === 'unsupported');
  expect([distinct(doNotRenew, 'experiment'), distinct(doNotRenew, 'lock')]).toEqual([
    ['mid-renew'],
    ['fcntl', 'flock', 'queue'],
  ]);
  expect(distinct(trials, 'verdict')).toEqual(['ok', 'unsupported']);
});

test("a lock's own heartbeat is a renewal too", async () => {
  const lock = writeLock(`expires: true, async tryAcquire({ path, renewMs }) {
    if (!excl(path)) return null;
    const timer = setInterval(() => fs.utimesSync(path, new Date(), new Date()), renewMs);
    return { release() { clearInterval(timer); fs.unlinkSync(path); } };
  }`);
  const { trials } = await run(`--exp mid-renew --procs 2 --trials 1 --wedge-after 1s --locks ${lock}`);
  expect(trials).toMatchObject([{ variant: 'after call 1: utimes lock', verdict: 'wedged', fault_fired: 'true' }]);
});
