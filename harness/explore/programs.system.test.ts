// Unmodified programs under the tracer.
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { lockrace, MAIN, tempDir, writeLock, writeTemp } from '../testing/cli.ts';
import { example } from '../testing/examples.ts';
import { explore, replay } from '../testing/exploring.ts';
import { COUNTER, lacksTracer, PYTHON, program, pythonLock, shellLock } from '../testing/programs.ts';
import { formatTraceTable } from './trace-table.ts';

const BRISK = { procs: '2', crashes: '0', pauses: '0', from: 'free', 'wedge-after': '100ms', watch: '20ms' };
const search = (locks, flags = {}, ...until) => explore({ locks, ...BRISK, ...flags }, ...until);
const find = async (verdict, locks, flags = {}) => (await search(locks, flags, verdict)).find(verdict);
const fatalOf = ({ steps }) => steps.find(({ fatal }) => fatal);
const MKDIR = 'mkdir "$lock" 2>/dev/null || exit 1; "$hold"; rmdir "$lock"';

describe.skipIf(lacksTracer())('under the tracer', () => {
  test('a test and a touch are a race, which reads like strace and replays', async () => {
    const { trace, file, row } = await find('multi-leader', `exec:sh '${example('deploy.sh')}' {lock} {hold}`);
    expect(row).toMatchObject({ held_by: 'tracer', waits: 'real' });
    expect(formatTraceTable(trace)).toMatch(
      /program\n.*stat lock: ENOENT.*sh\n.*open lock \(O_WRONLY\|O_CREAT\): existing +<== fatal.*touch/s,
    );
    for (let time = 0; time < 3; time++) expect((await replay(file)).status).toBe('reproduced');
  });

  test.each([
    ['a working folder', 'cd "$dir"; [ -e lock ] && exit; : >./lock'],
    ['a link from elsewhere', '[ -e "/proc/self/root$dir/../$(basename "$dir")/lock" ] && exit; : >"$lock"'],
    ['an inherited descriptor', 'exec 7<"$dir"; sh -c "[ ! -e /dev/fd/7/lock ] && : >/dev/fd/7/lock" || exit'],
  ])('a path is followed through %s', async (_, take) => {
    const { trace } = await find('multi-leader', shellLock(`${take}; "$hold"; rm -f "$lock"`));
    expect(fatalOf(trace)).toMatchObject({ name: 'open', path: expect.stringMatching(/^lock /) });
  });

  test('a lock that reads only the hour is seen to act on the time', async () => {
    const lock = shellLock('exec flock -n "$lock.$(date +%H)" "$hold"');
    expect((await find('multi-leader', lock, { pauses: '1', 'pause-for': '61m' })).trace.waits).toBe('simulated');
  });

  test('a holder that a rival has killed is no second leader', async () => {
    const lock = shellLock(
      'exec 9>>"$lock"; flock -n 9 || { kill -9 "$(readlink "$lock.pid")" && flock 9; } || exit; ln -sf $$ "$lock.pid"; exec "$hold"',
    );
    // Its schedules never repeat, so only the budget ends the search.
    expect((await search(lock, { budget: '8s' })).verdicts).not.toContain('multi-leader');
  });

  test.each([
    ['flock -n', () => 'exec:flock -n {lock} {hold}'],
    ['flock that waits', () => 'exec:flock {lock} {hold}'],
    ['flock with a time limit', () => 'exec:flock -w 600 {lock} {hold}'],
  ])('%s is exhausted, with a crash', async (_, lock) => {
    expect((await search(lock(), { crashes: '1', from: 'free,dead-holder' })).verdicts).toEqual(['exhausted']);
  });

  test('lockf is exhausted', async () => {
    const lock = pythonLock("file = open(lock, 'w'); fcntl.lockf(file, fcntl.LOCK_EX); hold()");
    expect((await search(lock)).verdicts).toEqual(['exhausted']);
  });

  test.each([
    ['sleeps between tries', 'until mkdir "$lock" 2>/dev/null; do sleep 30; done; "$hold"; rmdir "$lock"'],
    ['spins', 'set -C; until true >"$lock"; do :; done 2>/dev/null; "$hold"; rm "$lock"'],
    ['is slow to begin', `for n in 1 2 3 4 5 6 7; do sleep 0.06; done; ${MKDIR}`],
    ['upgrades a shared lock', 'exec 9>"$lock"; flock -s 9; flock -x 9; "$hold"'],
    ['waits a little and then gives up', `exec 9>"$lock"; flock -n 9 || { sleep 1; exit 1; }; "$hold"`],
    ['has a temporary file elsewhere', `rm "$(mktemp)"; ${MKDIR}`],
  ])('a sound lock that %s is exhausted', async (_, text) => {
    expect((await search(shellLock(text))).verdicts).toEqual(['exhausted']);
  });

  test.each([
    [
      'a close of any descriptor frees a record lock',
      "file = open(lock, 'w'); fcntl.lockf(file, fcntl.LOCK_EX); open(lock).close(); hold()",
    ],
    [
      'an exec frees a lock that closes on exec',
      "file = open(lock, 'w'); fcntl.flock(file, fcntl.LOCK_EX); os.execv(os.environ['LOCKRACE_HOLD'], ['hold'])",
    ],
  ])('%s', async (_, text) => {
    await find('multi-leader', pythonLock(text));
  });

  test('a waiter whose time limit runs out, and that goes on all the same', async () => {
    const { trace } = await find('multi-leader', shellLock('exec 9>"$lock"; flock -w 3600 9; "$hold"'));
    expect(trace.waits).toBe('simulated');
  });

  test.each([
    [
      'tries six times',
      'for n in 1 2 3 4 5 6; do mkdir "$lock" 2>/dev/null && break; sleep 1; done; "$hold"; rmdir "$lock"',
    ],
    [
      'spins for a while',
      'set -C; n=0; until true >"$lock" || [ $((n += 1)) = 50 ]; do :; done 2>/dev/null; "$hold"; rm -f "$lock"',
    ],
    [
      'has a watchdog',
      'mkdir "$lock" 2>/dev/null || exit; (for n in $(seq 12); do sleep 10; done; rmdir "$lock") & "$hold"; kill $!; rmdir "$lock"',
    ],
  ])('one that %s and then gives way has two holders', async (_, text) => {
    await find('multi-leader', shellLock(text), { pauses: '1' });
  });

  test('a child that keeps the lock is a wedge', async () => {
    const { file } = await find('wedged', shellLock('exec 9>"$lock"; flock -n 9 || exit; "$hold"; sleep infinity &'));
    expect((await replay(file)).status).toBe('reproduced');
  });

  test("a holder's exit is seen by one who has read its pid", async () => {
    const lock = shellLock(`if ! ln -s $$ "$lock" 2>/dev/null; then
        pid=$(readlink "$lock") && ! kill -0 "$pid" 2>/dev/null && rm -f "$lock" && ln -s $$ "$lock" 2>/dev/null || exit 1
      fi; "$hold"; rm -f "$lock"`);
    const { trace } = await find('multi-leader', lock, { procs: '3' });
    expect(trace.steps).toContainEqual(expect.objectContaining({ name: 'kill', result: 'ESRCH' }));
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

  test('an invariant finds a lost update, and none under flock', async () => {
    const add = `sh ${program('add-one.sh')} {dir}`;
    const { file, trace } = await find('damaged', `exec:${add}`, COUNTER);
    expect(trace.detail).toMatch(/\{done\} 2 and \{killed\} 0: the counter is 1/);
    expect((await replay(file)).status).toBe('reproduced');
    expect((await search(`exec:flock {lock} ${add}`, { ...COUNTER, crashes: '1' })).verdicts).toEqual(['exhausted']);
  });

  test('an invariant waits for work in the background', async () => {
    const script = writeTemp('hook.sh', `(flock 9; sleep 1; sh ${program('add-one.sh')} "$1") 9>>"$1/lock" &`);
    expect((await search(`exec:sh ${script} {dir}`, { ...COUNTER, 'wedge-after': '5s' })).verdicts).toEqual([
      'exhausted',
    ]);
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

  test('a helper that is left waiting after a refusal gets the lock, and keeps it', async () => {
    const script = writeTemp(
      'abandon.sh',
      `echo 'lockrace 1 name=abandon'
      while read -r verb lease id path; do case $verb in
        try) exec 9>>"$path"; flock 9 & sleep 0.2; if kill -0 $! 2>/dev/null; then echo busy; else echo held; fi;;
        release) exec 9>&-; echo released;;
      esac; done`,
    );
    expect(await search(`cmd:sh ${script}`, {}, 'wedged')).toMatchObject({ verdicts: ['wedged'] });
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

  test('a signal through a pidfd is noticed like any other', async () => {
    const lock = pythonLock(`try: os.symlink(str(os.getpid()), lock)
except FileExistsError:
    try: signal.pidfd_send_signal(os.pidfd_open(int(os.readlink(lock))), signal.SIGCONT)
    finally: os._exit(1)
hold()
os.unlink(lock)`);
    expect((await search(lock)).rows).toMatchObject([
      { verdict: 'unsupported', detail: expect.stringContaining('SIGCONT') },
    ]);
  });

  test('a pass names the clocks that are left to the kernel', async () => {
    const lock = pythonLock(`time.process_time(), open('/proc/1/stat').read()
fcntl.flock(os.open(lock, os.O_CREAT), fcntl.LOCK_EX)
hold()`);
    expect((await search(lock)).rows).toMatchObject([
      { verdict: 'exhausted', detail: expect.stringMatching(/start time.*processor time/) },
    ]);
  });

  test('a run that is killed while its background holds has not done its work', async () => {
    const add = `sh ${program('add-one.sh')} "$dir"`;
    const lock = shellLock(`(flock 9; "$hold"; ${add}) 9>>"$lock" &`);
    const { verdicts } = await search(lock, { ...COUNTER, crashes: '1', budget: '8s' });
    expect(['budget', 'exhausted']).toEqual(expect.arrayContaining(verdicts));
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

  test('a command that releases in the background is not taken for one that works only once', async () => {
    const lock = shellLock('mkdir "$lock" 2>/dev/null || exit; ("$hold"; sleep 0.3; rmdir "$lock") >/dev/null 2>&1 &');
    expect((await search(lock)).verdicts).toEqual(['exhausted']);
  });

  test('a replay asks the invariant once, so a mended program no longer fails it', async () => {
    const adding = (step) => `read n <"$1/counter"; echo $((n + ${step})) >"$1/counter"`;
    const script = writeTemp('add.sh', adding(2));
    const { file } = await find('damaged', `exec:flock {lock} sh ${script} {dir}`, COUNTER);
    writeFileSync(script, adding(1));
    expect((await replay(file)).status).toBe('not-reproduced');
  });

  test('--setup runs once in a folder', async () => {
    const { file } = await find('wedged', shellLock(MKDIR), {
      setup: 'mkdir {dir}/once',
      invariant: 'true',
      crashes: '1',
    });
    expect((await replay(file)).status).toBe('reproduced');
  });

  test('an invariant finds what a crash leaves', async () => {
    const inPlace = writeTemp('add.sh', 'read n <"$1/counter"; echo $((n + 1)) >"$1/counter"');
    const { trace } = await find('damaged', `exec:flock {lock} sh ${inPlace} {dir}`, { ...COUNTER, crashes: '1' });
    expect(trace.steps).toContainEqual({ type: 'kill', who: 0 });
  });

  test('a command with nothing to do after one run is neither wedged nor exhausted', async () => {
    const { rows } = await search(
      shellLock('exec 9>"$lock"; flock -n 9 && [ ! -e "$dir/done" ] && "$hold" && : >"$dir/done"'),
    );
    expect(rows).toMatchObject([
      { verdict: 'budget', keeps_exclusion: true, detail: expect.stringContaining('nothing left to do') },
    ]);
  });

  test.each([
    [
      /shared memory/,
      () =>
        pythonLock(
          "import mmap\nfile = open(lock, 'a+'); fcntl.flock(file, fcntl.LOCK_EX); file.truncate(1); mmap.mmap(file.fileno(), 1); hold()",
        ),
    ],
    [/\/proc\/uptime/, () => shellLock(`read up </proc/uptime; ${MKDIR}`)],
    [
      /socket/,
      () =>
        pythonLock(
          "import socket\nsocket.socket().bind(('127.0.0.1', 0)); file = open(lock, 'w'); fcntl.flock(file, fcntl.LOCK_EX); hold()",
        ),
    ],
    [
      /EDEADLK/,
      () =>
        pythonLock(
          "file = open(lock, 'w+'); fcntl.lockf(file, fcntl.LOCK_SH)\ntry: fcntl.lockf(file, fcntl.LOCK_EX); hold()\nexcept OSError: pass",
        ),
    ],
    [/locks .*lock.sh, outside/, () => shellLock(`flock -s "$0" true; ${MKDIR}`)],
  ])('what it cannot hold is named: %s', async (named, lock) => {
    expect((await search(lock())).rows).toMatchObject([
      { verdict: 'unsupported', detail: expect.stringMatching(named) },
    ]);
  });

  test.each([
    ['a link', (bin) => `read up <"${bin}/up"`, /\/proc\/uptime/],
    ['a file that it writes', (bin) => `[ -s "${bin}/flag" ]; : >"${bin}/flag"`, /flag/],
  ])('a folder of PATH does not hide %s', async (_, use, named) => {
    const bin = tempDir();
    symlinkSync('/proc/uptime', join(bin, 'up'));
    const args = ['explore', '--locks', shellLock(`${use(bin)}; ${MKDIR}`), '--out', tempDir()];
    const flags = Object.entries(BRISK).map(([name, value]) => `--${name}=${value}`);
    const { stdout } = await lockrace([...args, ...flags], { env: { PATH: `${bin}:${process.env.PATH}` } });
    expect(/unsupported: .*/.exec(stdout)?.[0]).toMatch(named);
  });

  describe('in a container that refuses', () => {
    const refusing = (calls, ...args) => {
      const filter = writeTemp(
        'refuse.py',
        `import ctypes, os, struct, sys
rules = [(0x20, 0, 0, 0), *[rule for call in [${calls}] for rule in [(0x15, 0, 1, call), (6, 0, 0, 0x50001)]], (6, 0, 0, 0x7fff0000)]
libc, code = ctypes.CDLL(None), ctypes.create_string_buffer(b''.join(struct.pack('HBBI', *rule) for rule in rules))
assert libc.prctl(38, 1, 0, 0, 0) == 0 and libc.prctl(22, 2, struct.pack('HP', len(rules), ctypes.addressof(code)), 0, 0) == 0
os.execv(sys.argv[1], sys.argv[1:])`,
      );
      const flags = ['--locks', 'exec:flock -n {lock} {hold}', '--procs', '2', '--check', '--out', tempDir()];
      return execa('python3', [filter, process.execPath, MAIN, ...args, ...flags], { reject: false });
    };
    const [PTRACE, PERSONALITY, READ_MEMORY, WRITE_MEMORY, KCMP] = [101, 135, 310, 311, 312];

    test('ptrace, a search is unsupported and a fault still works', async () => {
      const unsupported = expect.stringMatching(/unsupported: .*refused ptrace.*allow ptrace/);
      expect(await refusing([PTRACE], 'explore')).toMatchObject({ exitCode: 3, stdout: unsupported });
      expect(await refusing([PTRACE], '--exp', 'kill', '--trials', '1')).toMatchObject({ exitCode: 0 });
    });

    test('only what makes the tracer quicker, a search is whole', async () => {
      const searched = await refusing([PERSONALITY, READ_MEMORY, WRITE_MEMORY, KCMP], 'explore', '--budget', '4m');
      expect(searched).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('exhausted') });
    });
  });

  test('a trace from elsewhere runs no command unasked', async () => {
    const { file, trace } = await find('multi-leader', 'exec:{hold}');
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll('exec:{hold}', 'exec:env {hold}'));
    const refused = await lockrace(['replay', file]);
    expect([refused.exitCode, refused.stderr]).toEqual([2, expect.stringContaining("--locks 'exec:env {hold}'")]);
    expect((await replay(file, { locks: trace.lock.spec })).status).toBe('reproduced');
  });

  test('a program that speaks the line protocol is searched', async () => {
    const racy = writeTemp(
      'lock.sh',
      `echo lockrace 1
      while read -r verb _ _ path; do
        if [ $verb = release ]; then rm -f "$held"; echo released
        elif [ -e "$path" ]; then echo busy; else : >"$path"; held=$path; echo held; fi
      done`,
    );
    expect((await replay((await find('multi-leader', `cmd:sh ${racy}`)).file)).status).toBe('reproduced');
    expect((await search(`cmd:sh '${example('flock.sh')}'`, { crashes: '1' })).verdicts).toEqual(['exhausted']);
  });

  test('a module that clears an empty lock file in connect() has two holders', async () => {
    const module = writeLock(`async connect({ dir, path }) {
        const clear = () => fs.statSync(path, { throwIfNoEntry: false })?.size === 0 && fs.unlinkSync(path);
        this.ready = fs.promises.mkdir(dir, { recursive: true }).then(clear);
      },
      async tryAcquire({ path }) {
        await this.ready;
        try { fs.writeFileSync(path, 'mine', { flag: 'wx' }); } catch { return null; }
        return { release: () => fs.rmSync(path, { force: true }) };
      }`);
    expect((await find('multi-leader', module)).row.held_by).toBe('tracer');
  });

  test('a module whose calls a child makes is searched, and says how', async () => {
    const module = writeLock(
      `async tryAcquire({ path }) {
        if (spawnSync('sh', ['-c', '[ ! -e "$0" ] && : >"$0"', path]).status !== 0) return null;
        return { release: () => fs.rmSync(path, { force: true }) };
      }`,
      "import { spawnSync } from 'node:child_process';",
    );
    const { row, file } = await find('multi-leader', module);
    expect(row.held_by).toBe('tracer');
    expect((await replay(file)).status).toBe('reproduced');
  });
});

test("a module's takeover after an hour is found, and its replay does not wait", async () => {
  const module = writeLock(`async tryAcquire({ path }) {
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    if (stats && Date.now() - stats.mtimeMs > 3_600_000) fs.rmSync(path, { force: true });
    return excl(path);
  }`);
  const { verdicts, find } = await search(module, { from: 'dead-holder', 'wedge-after': undefined });
  const { trace, file } = find('multi-leader');
  expect([verdicts, trace.waits]).toEqual([['multi-leader'], 'simulated']);
  expect(trace.steps).toContainEqual({ type: 'pause', ms: 65 * 60_000 });
  expect((await replay(file)).status).toBe('reproduced');
});

test('a waiter that sleeps out a lease is not accused in simulated time', async () => {
  const module = writeLock(`expires: true, async acquire({ path, leaseMs }) {
    if (excl(path)) return { release() {} };
    await new Promise((go) => setTimeout(go, leaseMs));
    if (excl(path + '.second')) return { release() {} };
    return new Promise(() => {});
  }`);
  const { verdicts } = await search(module, { lease: '10m', 'wedge-after': undefined });
  expect(verdicts).not.toContain('multi-leader');
  expect(verdicts).toHaveLength(1);
});
