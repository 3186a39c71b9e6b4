// Programs' clocks, timers and file times under the tracer.
import { describe, expect, test } from 'vitest';
import { writeLock, writeTemp } from '../testing/cli.ts';
import { replay } from '../testing/exploring.ts';
import { lacksTracer, PYTHON, program, pythonLock, shellLock } from '../testing/programs.ts';
import { fatalOf, find, search } from '../testing/small-searches.ts';

describe.skipIf(lacksTracer())('under the tracer', () => {
  test('a lock that reads only the hour is seen to act on the time', async () => {
    const lock = shellLock('exec flock -n "$lock.$(date +%H)" "$hold"');
    expect((await find('multi-leader', lock, { pauses: '1', 'pause-for': '61m' })).trace.waits).toBe('simulated');
  });

  describe('a lock that goes stale after ten minutes', () => {
    const stale = `exec:sh ${program('stale.sh')} {lock} {hold} 10`;
    const unhinted = { from: 'dead-holder', 'wedge-after': undefined };

    test('has its takeover race found with no hint, and is not called wedged', async () => {
      const { verdicts, find } = await search(stale, unhinted);
      const { trace, file } = find('multi-leader');
      expect(verdicts).toEqual(['multi-leader']);
      expect(trace).toMatchObject({ waits: 'simulated', detail: expect.stringContaining('simulated') });
      expect(trace.steps).toContainEqual({ type: 'pause', ms: 11 * 60_000 });
      expect(fatalOf(trace)).toMatchObject({ name: 'rmdir', source: 'rmdir' });
      expect((await replay(file)).status).toBe('reproduced');
    });

    test('evicts a paused holder, which is its right once it has said so', async () => {
      const evicting = shellLock(
        `mkdir "$lock" 2>/dev/null || [ $(($(date +%s) - $(stat -c %Y "$lock"))) -gt 600 ] || exit 1; "$hold"`,
      );
      const { trace } = await find('multi-leader', evicting, { pauses: '1' });
      expect(trace.detail).toContain('--lock-option expires');
      const declared = await search(evicting, { pauses: '1', 'lock-option': ['expires=10m'] });
      expect(declared.rows).toMatchObject([{ keeps_exclusion: true }]);
    });
  });

  test.each([
    ['a watchdog beside a ticker', 'while sleep 60; do : >"$lock.log"; done & a=$!; (sleep 600; rmdir "$lock") &'],
    ['a watchdog that warns first', '(sleep 60; : >"$lock.log"; sleep 600; rmdir "$lock") &'],
  ])('%s frees the lock under its holder', async (_, start) => {
    const lock = shellLock(`mkdir "$lock" 2>/dev/null || exit 1; ${start} "$hold"; kill $a $!; rmdir "$lock"`);
    expect((await find('multi-leader', lock)).trace.waits).toBe('simulated');
  });

  test.each([
    ['1 2', 'exhausted'],
    ['1 2 3 4 5', 'budget'],
  ])('a clean-up in the background with the stages %s is no wedge', async (stages, verdict) => {
    const tidy = `for stage in ${stages}; do sleep 0.01; rm -f "$lock.$stage"; done &`;
    expect((await search(shellLock(`exec 9>>"$lock"; flock 9; "$hold"; ${tidy}`))).verdicts).toEqual([verdict]);
  });

  test("a thread's sleep fires, though it is made with the call that Go's runtime naps with", async () => {
    const lock = pythonLock(`import ctypes, threading
def watchdog():
    ctypes.CDLL(None).syscall(35, (ctypes.c_long * 2)(2, 0), None)
    os.rmdir(lock)
os.mkdir(lock)
threading.Thread(target=watchdog, daemon=True).start()
hold()
os.rmdir(lock)`);
    expect((await find('multi-leader', lock)).row.held_by).toBe('tracer');
  });

  test("a thread's long timer, set on a refusal, may free the lock", async () => {
    const script = writeTemp(
      'sweep.py',
      `import os, sys, threading
swept = threading.Event()
print('lockrace 1 name=sweep', flush=True)
for line in sys.stdin:
    answer = 'released'
    if line.startswith('try'):
        path = line.split()[3] + ('.next' if swept.is_set() else '')
        try: os.mkdir(path); answer = 'held'
        except FileExistsError:
            answer = 'busy'
            if threading.active_count() == 1: threading.Timer(6, swept.set).start()
    else: os.rmdir(path)
    print(answer, flush=True)`,
    );
    const { verdicts } = await search(`cmd:'${PYTHON}' -S -E ${script}`, { from: 'dead-holder', 'wedge-after': '30s' });
    expect(verdicts).toEqual(['budget']);
  });

  test.each([
    ['times', 'int(os.times().elapsed)'],
    ['sysinfo', '(lambda info: (ctypes.CDLL(None).sysinfo(info), info[0])[1])((ctypes.c_long * 16)())'],
  ])('%s(2) is a clock', async (_, reading) => {
    const lock = pythonLock(`import ctypes
now = ${reading}
try: os.symlink(str(now), lock)
except FileExistsError:
    if now - int(os.readlink(lock)) < 600: sys.exit(1)
hold()`);
    const { trace } = await find('multi-leader', lock, { pauses: '1', 'pause-for': '11m' });
    expect(trace.waits).toBe('simulated');
  });

  test("a temporary file's time is the virtual clock's too", async () => {
    const age = 't=$(mktemp); now=$(stat -c %Y "$t"); rm "$t"; [ $((now - $(stat -c %Y "$lock"))) -gt 600 ]';
    const lock = shellLock(`mkdir "$lock" 2>/dev/null || { ${age}; } || exit; "$hold"`);
    expect((await find('multi-leader', lock, { pauses: '1', 'pause-for': '11m' })).trace.waits).toBe('simulated');
  });

  test('so is the time of one that is known only by its descriptor', async () => {
    const lock = pythonLock(`name = '/tmp/lockrace-now-%s' % os.urandom(8).hex()
fd = os.open(name, os.O_CREAT | os.O_EXCL | os.O_RDWR)
os.unlink(name)
now = os.fstat(fd).st_mtime
try: os.mkdir(lock)
except FileExistsError:
    if now - os.stat(lock).st_mtime < 600: sys.exit(1)
hold()`);
    expect((await find('multi-leader', lock, { pauses: '1', 'pause-for': '11m' })).trace.waits).toBe('simulated');
  });

  test('a lease that takes the time from a file elsewhere is not called wedged', async () => {
    const stamp = writeTemp('stamp', '');
    const isOld = `touch ${stamp}; [ $(($(stat -c %Y ${stamp}) - $(stat -c %Y "$lock"))) -gt 60 ]`;
    const lock = shellLock(`mkdir "$lock" 2>/dev/null || { ${isOld} && mkdir "$lock.next"; } || exit; "$hold"`);
    const { verdicts } = await search(lock, { from: 'dead-holder', 'wedge-after': '5m' });
    expect(verdicts).toEqual(['unsupported']);
  });

  test('an age that is taken from the time of boot is no ground for a finding', async () => {
    const lock = pythonLock(`boot = int(open('/proc/stat').read().split('btime ')[1].split()[0])
guard = os.open(lock, os.O_CREAT | os.O_RDWR)
fcntl.flock(guard, fcntl.LOCK_EX)
try:
    started = boot + int(open('/proc/%d/stat' % int(os.pread(guard, 20, 0))).read().rsplit(')')[-1].split()[19]) / 100
    if time.time() - os.fstat(guard).st_mtime < 60 or time.time() - started < 3700: sys.exit(1)
except (ValueError, FileNotFoundError): pass
os.pwrite(guard, b'%-10d' % os.getpid(), 0)
os.close(guard)
hold()`);
    const { rows } = await search(lock, { 'lock-option': ['expires=1h'], pauses: '1', 'pause-for': '2m' });
    expect(rows).toMatchObject([{ verdict: 'budget', detail: expect.stringContaining('cannot be simulated') }]);
  });

  test('a pass names the clocks that are left to the kernel', async () => {
    const lock = pythonLock(`time.process_time(), open('/proc/1/stat').read()
fcntl.flock(os.open(lock, os.O_CREAT), fcntl.LOCK_EX)
hold()`);
    expect((await search(lock)).rows).toMatchObject([
      { verdict: 'exhausted', detail: expect.stringMatching(/start time.*processor time/) },
    ]);
  });

  test('a holder whose own timer ends its hold, and frees the lock later, is no wedge', async () => {
    const members = `async tryAcquire({ path, lost }) {
      if (spawnSync('mkdir', [path]).status !== 0) return null;
      const timer = setTimeout(() => { lost(); setTimeout(() => fs.rmdirSync(path), 30_000); }, 200);
      return { release() { clearTimeout(timer); fs.rmdirSync(path); } };
    }`;
    const lock = writeLock(members, "import { spawnSync } from 'node:child_process';");
    expect((await search(lock, { 'wedge-after': '40s' })).rows).toMatchObject([
      { verdict: 'budget', held_by: 'tracer', detail: expect.stringContaining('still asleep') },
    ]);
  });

  test('a ticker and a time limit that ends the hold do no harm, though a crash comes after them', async () => {
    const start = 'exec 9>>"$lock"; flock -n 9 || exit; (while sleep 30; do : >"$lock.alive"; done) 9>&- &';
    const lock = shellLock(`${start} timeout 1h "$hold"; kill $!`);
    expect((await search(lock, { crashes: '1' })).verdicts).toEqual(['exhausted']);
  });
});
