// Unmodified programs under the tracer.
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { lockrace, MAIN, tempDir, writeLock, writeTemp } from '../testing/cli.ts';
import { example } from '../testing/examples.ts';
import { replay } from '../testing/exploring.ts';
import { COUNTER, lacksTracer, program, pythonLock, shellLock } from '../testing/programs.ts';
import { BRISK, fatalOf, find, search } from '../testing/small-searches.ts';
import { formatTraceTable } from './trace-table.ts';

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
    ['a signal through a pidfd', 'signal.pidfd_send_signal(os.pidfd_open(pid), signal.SIGCONT)', 'SIGCONT'],
    ['a signal by tkill', "__import__('ctypes').CDLL(None).syscall(200, pid, signal.SIGCONT)", 'SIGCONT'],
    ['a signal by tgkill', "__import__('ctypes').CDLL(None).syscall(234, pid, pid, signal.SIGCONT)", 'SIGCONT'],
    ["a look at the holder's descriptors", "os.listdir(f'/proc/{pid}/fd')", 'another process has open'],
  ])('%s is noticed', async (_, act, words) => {
    const lock = pythonLock(`try: os.symlink(str(os.getpid()), lock)
except FileExistsError:
    try: pid = int(os.readlink(lock)); ${act}
    finally: os._exit(1)
hold()
os.unlink(lock)`);
    expect((await search(lock)).rows).toMatchObject([
      { verdict: 'unsupported', detail: expect.stringContaining(words) },
    ]);
  });

  test('a run that is killed while its background holds has not done its work', async () => {
    const add = `sh ${program('add-one.sh')} "$dir"`;
    const lock = shellLock(`(flock 9; "$hold"; ${add}) 9>>"$lock" &`);
    const { verdicts } = await search(lock, { ...COUNTER, crashes: '1', budget: '8s' });
    expect(['budget', 'exhausted']).toEqual(expect.arrayContaining(verdicts));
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
