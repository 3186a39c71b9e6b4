import { expect, test } from 'vitest';
import { distinct, run, writeLock } from '../harness/testing/cli.ts';
import { outcomes } from '../harness/testing/examples.ts';

const errno = (lock, trials) => run(`--exp errno --procs 2 --wedge-after 500ms --trials ${trials} --locks ${lock}`);

test('mkdir reports each failure, and stays exclusive and recoverable', async () => {
  const { trials, stdout } = await errno('mkdir', 37);
  expect([distinct(trials, 'verdict'), distinct(trials, 'fault_fired')]).toEqual([['ok'], ['true']]);
  expect(stdout).not.toContain('covers them all');
  const errors = (variant) => trials.find((row) => variant.test(row.variant)).expected_errors;
  expect([errors(/^acquire .* rename .*, EIO/), errors(/^acquire .* rename .*, done but ENOENT/)]).toEqual(['1', '0']);
});

test('a bare mkdir wedges just where a failure leaves its directory behind', async () => {
  const lock = writeLock(`async tryAcquire({ path }) {
    try { await fs.promises.mkdir(path) } catch (e) { if (e.code === 'EEXIST') return null; throw e }
    return { release: () => fs.promises.rmdir(path) };
  }`);
  expect(outcomes((await errno(lock, 10)).trials, 'variant')).toEqual([
    'acquire call 1: mkdir lock, EIO ok',
    'acquire call 1: mkdir lock, ENOSPC ok',
    'acquire call 1: mkdir lock, ESTALE ok',
    'acquire call 1: mkdir lock, done but EEXIST wedged',
    'contended acquire call 1: mkdir lock, EIO ok',
    'contended acquire call 1: mkdir lock, ENOSPC ok',
    'contended acquire call 1: mkdir lock, ESTALE ok',
    'release call 1: rmdir lock, EIO wedged',
    'release call 1: rmdir lock, ESTALE wedged',
    'release call 1: rmdir lock, done but ENOENT ok',
  ]);
});

test('a lock that takes any failure to look for "absent" gets two leaders', async () => {
  const lock = writeLock(`async tryAcquire({ path }) {
    if (fs.existsSync(path)) return null;
    fs.mkdirSync(path, { recursive: true });
    return { release() { try { fs.rmdirSync(path) } catch {} } };
  }`);
  const { trials } = await errno(lock, 4);
  expect(outcomes(trials, 'variant')).toContain('contended acquire call 1: access lock, EIO multi-leader');
});

test('a heartbeat must go on after an error, or report the loss', async () => {
  const beating = (name, onError) =>
    writeLock(`name: '${name}', expires: true, tryAcquire({ path, leaseMs, lost }) {
      const isStale = () => Date.now() - fs.statSync(path).mtimeMs > leaseMs;
      if (!excl(path)) return isStale() ? excl(path + '.next') : null;
      const beat = setInterval(() => { try { fs.utimesSync(path, new Date(), new Date()) } catch { ${onError} } }, 100);
      return { release: () => clearInterval(beat) };
    }`);
  const locks = [
    beating('stops', 'clearInterval(beat)'),
    beating('retries', ''),
    beating('reports', 'clearInterval(beat); lost()'),
  ];
  const { trials } = await run(`--exp errno --procs 2 --lease 1s --trials 3 --locks ${locks}`);
  const beats = trials.filter(({ variant }) => variant.includes('utimes'));
  expect(outcomes(beats, 'lock')).toEqual(['reports ok', 'retries ok', 'stops damaged']);
  expect(beats[0].detail).toContain('the heartbeat stopped for good');
});

test.each([
  ['in a tick that still renews', 'every(100, () => { try { fs.accessSync(path) } catch { stop() } touch() })'],
  ['at its only beat in a lease', 'every(700, () => { try { fs.accessSync(path) } catch { return stop() } touch() })'],
  ['in a slower timer', 'every(100, touch); every(250, () => { try { fs.accessSync(path) } catch { stop() } })'],
])('a heartbeat that an error stops %s does damage', async (_, start) => {
  const lock = writeLock(`expires: true, tryAcquire({ path, leaseMs }) {
    if (!excl(path)) return Date.now() - fs.statSync(path).mtimeMs > leaseMs ? excl(path + '.next') : null;
    const timers = [], every = (ms, tick) => timers.push(setInterval(tick, ms)), stop = () => timers.forEach(clearInterval);
    const touch = () => { try { fs.utimesSync(path, new Date(), new Date()) } catch {} };
    ${start};
    return { release: stop };
  }`);
  const { trials } = await run(`--exp errno --procs 2 --lease 1s --trials 4 --locks ${lock}`);
  expect(trials.find(({ variant }) => variant.includes('access'))).toMatchObject({ verdict: 'damaged' });
});

test('a lease that never renews has no heartbeat to lose', async () => {
  const lock = writeLock(`expires: true, tryAcquire({ path, leaseMs }) {
    if (!excl(path)) return Date.now() - fs.statSync(path).mtimeMs > leaseMs ? excl(path + '.next') : null;
    setTimeout(() => fs.unlink(path + '.tmp', () => fs.utimes(path, new Date(), new Date(), () => {})), 1);
    return { release() {} };
  }`);
  const { trials } = await run(`--exp errno --procs 2 --lease 1s --trials 3 --locks ${lock}`);
  expect(trials.find(({ variant }) => variant.includes('unlink'))).toMatchObject({ verdict: 'ok' });
});

test('a failure that is never reached is no pass', async () => {
  const once = writeLock(`async tryAcquire({ path }) {
    if (!fs.existsSync(import.meta.filename + '.seen')) { fs.writeFileSync(import.meta.filename + '.seen', ''); fs.existsSync(path); }
    return excl(path);
  }`);
  expect((await errno(once, 1)).trials).toMatchObject([{ verdict: 'inconclusive', fault_fired: 'false' }]);
});
