// Each flawed lock stands beside a twin that differs only in the usual remedy.
import { basename, dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run, tempDir, writeLock, writeTemp } from '../harness/testing/cli.ts';
import { lacksTracer, PYTHON, pythonLock, shellLock } from '../harness/testing/programs.ts';
import { lacks, lacksContainers, works } from '../harness/testing/requires.ts';

/** Everyone puts up a note, and withdraws it on seeing another's that still counts. */
function noticeBoard(
  name,
  { prelude = '', note = 'id', text = "''", counts = 'true', onRefusal = '', renew, more = '' },
) {
  return writeLock(
    `name: '${name}', ${more} tryAcquire({ dir, id, leaseMs }) {
      const mine = dir + '/' + ${note};
      const release = () => fs.rmSync(mine, { force: true });
      fs.writeFileSync(mine, ${text});
      const others = fs.readdirSync(dir).map((name) => ({ name, file: dir + '/' + name })).filter(({ file }) => file !== mine);
      if (others.some(({ name, file }) => ${counts})) { release(); ${onRefusal}; return null; }
      ${renew ?? 'const renew = undefined;'}
      return { release, renew };
    }`,
    `const answers = (pid) => { try { return process.kill(Number(pid), 0); } catch (e) { return e.code === 'EPERM'; } };
    const stat = (pid) => { try { return fs.readFileSync('/proc/' + pid + '/stat', 'utf8').split(') ').pop().split(' '); } catch { return []; } };
    ${prelude}`,
  );
}

async function race(flags, ...locks) {
  const result = await run(flags, ['--locks', locks.join()]);
  const verdicts = (lock) => result.trials.filter((row) => row.lock === lock).map((row) => row.verdict);
  return { ...result, flawed: verdicts('flawed'), mended: verdicts('mended') };
}

const lacksNamespaces = lacksContainers();
const QUICK = '--watch 20ms --wedge-after 1s';

describe.skipIf(lacksNamespaces)('with namespaces', () => {
  test('a pid alone wedges when it is reused or a zombie, and a start time and a state do not', async () => {
    const { flawed, mended, trials, stdout } = await race(
      `--exp pid-reuse --trials 2 ${QUICK}`,
      noticeBoard('flawed', { note: 'process.pid', counts: 'answers(name)' }),
      noticeBoard('mended', {
        note: "process.pid + '-' + stat('self')[19]",
        counts: "stat(name.split('-')[0])[19] === name.split('-')[1] && stat(name.split('-')[0])[0] !== 'Z'",
      }),
    );
    expect([flawed, mended]).toEqual([
      ['wedged', 'wedged'],
      ['ok', 'ok'],
    ]);
    expect(trials.every((row) => row.fault_fired === 'true')).toBe(true);
    expect(stdout).toContain('start time');
  });

  test('a power cut empties what was never synced, and spares what was', async () => {
    const unlessDead = { note: 'process.pid', counts: "fs.readFileSync(file, 'utf8') !== 'here' || answers(name)" };
    const { flawed, mended, manifest } = await race(
      `--exp power-loss --trials 2 ${QUICK}`,
      noticeBoard('flawed', { ...unlessDead, text: "'here'" }),
      noticeBoard('mended', { ...unlessDead, text: "'here', { flush: true }" }),
    );
    expect([flawed, mended]).toEqual([
      ['wedged', 'ok'],
      ['ok', 'ok'],
    ]);
    expect(manifest().experiments[0].simulates).toContain('ext4');
  });

  test.skipIf(lacks('time namespaces', works('unshare', '-UrTf', 'true')))(
    'a power cut sets the monotonic clock back',
    async () => {
      const expiringBy = (name, prelude) =>
        noticeBoard(name, { prelude, note: 'time()', text: "'', { flush: true }", counts: 'time() - name < 1000' });
      const { flawed, mended } = await race(
        `--exp power-loss --trials 1 ${QUICK}`,
        expiringBy('flawed', 'const time = () => Number(process.hrtime.bigint()) / 1e6;'),
        expiringBy('mended', 'const time = () => Date.now();'),
      );
      expect([flawed, mended]).toEqual([['wedged'], ['ok']]);
    },
  );

  test.skipIf(lacksTracer())('a sync covers what was written before it, wherever the file then was', async () => {
    const publishing = (make) =>
      pythonLock(`import glob, tempfile
mine = lock + str(os.getpid())
${make}
os.rename(made, mine)
others = [name for name in glob.glob(lock + '*') if name != mine]
if all(open(name).read() == 'here' and not os.path.exists('/proc/' + name[len(lock):]) for name in others): hold()
os.unlink(mine)`);
    const [here, elsewhere] = ['dir=os.path.dirname(lock)', ''].map((dir) => `fd, made = tempfile.mkstemp(${dir})`);
    const { trials } = await race(
      `--exp power-loss --trials 1 ${QUICK}`,
      publishing(`${here}; os.fsync(fd); os.write(fd, b'here')`),
      publishing(`${elsewhere}; os.write(fd, b'here')`),
      publishing(`${elsewhere}; os.write(fd, b'here'); os.fsync(fd)`),
      publishing(`${here}; os.pwritev(fd, [b'here'], 0, os.RWF_DSYNC)`),
    );
    expect(trials.map((row) => row.verdict)).toEqual(['wedged', 'wedged', 'ok', 'ok']);
  });
});

describe('strangers', () => {
  test('a lock that takes EPERM for death lets in another user', async () => {
    const { flawed, mended, trials } = await race(
      '--exp strangers --trials 1',
      noticeBoard('flawed', {
        prelude: 'const obeys = (pid) => { try { return process.kill(Number(pid), 0); } catch { return false; } };',
        note: 'process.pid',
        counts: 'obeys(name)',
      }),
      noticeBoard('mended', { note: 'process.pid', counts: 'answers(name)' }),
    );
    expect([flawed, mended, trials[0].variant]).toEqual([['multi-leader'], ['ok'], 'another user']);
  });

  test('a lock that is named after the spelling of its path has two holders, and only then', async () => {
    const namedAfter = (name, path) =>
      writeLock(
        `name: '${name}', tryAcquire: ({ dir }) => excl(dir + '/' + createHash('md5').update(${path}).digest('hex'))`,
        "import { createHash } from 'node:crypto';",
      );
    const { flawed, mended } = await race(
      '--exp strangers --trials 3',
      namedAfter('flawed', 'dir'),
      namedAfter('mended', 'fs.realpathSync(dir)'),
    );
    expect([flawed, mended]).toEqual([
      ['ok', 'multi-leader', 'ok'],
      ['ok', 'ok', 'ok'],
    ]);
  });

  test('a command that sleeps before it looks is given the time to, and another user has another name', async () => {
    const { trials } = await race(
      '--exp strangers --trials 1',
      shellLock('sleep 0.7; exec flock -n "$lock$USER" "$hold"'),
    );
    expect(trials).toMatchObject([{ verdict: 'multi-leader' }]);
  });

  test('a stranger finds its script from another working folder, and is not blamed for what its home lacks', async () => {
    const script = writeTemp('lock.sh', '[ -e "$HOME/lock.sh" ] && exec flock -n "$1" "$2"');
    const locks = `exec:sh ../${basename(dirname(script))}/lock.sh {lock} {hold}`;
    const options = { cwd: tempDir(), env: { HOME: dirname(script) } };
    const { trials } = await run('--exp strangers --trials 5 --wedge-after 3s', ['--locks', locks], options);
    expect(trials.slice(3)).toMatchObject([
      { variant: 'another home', verdict: 'unsupported', detail: expect.stringContaining('even a free lock') },
      { variant: 'another working folder', verdict: 'ok' },
    ]);
  });
});

test('a lock that names the process lets it in twice, unless that is declared', async () => {
  const byProcess = { note: 'process.pid' };
  const counting = writeLock(
    `name: 'counting', reentrant: true, tryAcquire({ path }) {
      if (depth === 0 && !excl(path)) return null;
      depth++;
      return { release: () => void (--depth === 0 && fs.unlinkSync(path)) };
    }`,
    'let depth = 0;',
  );
  const { trials } = await race(
    '--exp reenter --trials 1',
    noticeBoard('flawed', byProcess),
    noticeBoard('mended', { note: 'process.pid + "-" + ++tries', prelude: 'let tries = 0;' }),
    counting,
    noticeBoard('declared, but frees it', { ...byProcess, more: 'reentrant: true,' }),
  );
  expect(trials.map((row) => row.verdict)).toEqual(['multi-leader', 'ok', 'ok', 'multi-leader']);
});

test('a loser that tidies up at its exit frees the lock of the holder', async () => {
  const tidying = (name, when) =>
    writeLock(`name: '${name}', tryAcquire({ path }) {
      const hold = excl(path);
      if (${when} && process.listenerCount('exit') < 5) process.once('exit', () => fs.rmSync(path, { force: true }));
      return hold && { release: () => fs.rmSync(path, { force: true }) };
    }`);
  const { flawed, mended } = await race(
    '--exp term-loser --trials 2',
    tidying('flawed', 'true'),
    tidying('mended', 'hold'),
  );
  expect([flawed, mended]).toEqual([
    ['multi-leader', 'multi-leader'],
    ['ok', 'ok'],
  ]);
});

test('so does one that gives up waiting, or tidies up when it has nothing left to do', async () => {
  const { trials } = await race(
    '--exp term-loser --trials 2 --wedge-after 30s',
    shellLock('for n in 1 2; do mkdir "$lock" 2>/dev/null && "$hold" && break; sleep 1; done; rmdir "$lock"'),
    writeLock(
      "tryAcquire: ({ path }) => process.once('beforeExit', () => fs.rmSync(path, { force: true })) && excl(path)",
    ),
  );
  expect(trials.filter((row) => row.variant === 'exit').map((row) => row.verdict)).toEqual([
    'multi-leader',
    'multi-leader',
  ]);
});

describe.skipIf(lacksTracer())('orphans', () => {
  const withHelper = (name, inherits) =>
    `cmd:'${PYTHON}' -S -E ${writeTemp(
      'lock.py',
      `import fcntl, os, sys, time
print('lockrace 1 name=${name}', flush=True)
for line in sys.stdin:
    if line.startswith('release'):
        os.kill(helper, 9); os.waitpid(helper, 0); os.close(fd)
        print('released', flush=True)
        continue
    fd = os.open(line.rstrip('\\n').split(' ', 3)[3], os.O_RDWR | os.O_CREAT)
    try: fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(fd)
        print('busy', flush=True)
        continue
    os.set_inheritable(fd, ${inherits})
    helper = os.posix_spawnp('sleep', ['sleep', '200'], os.environ, file_actions=[(os.POSIX_SPAWN_CLOSE, n) for n in (0, 1, 2)])
    print('held', flush=True)
`,
    )}`;

  test('an idle helper that has inherited the lock keeps it', async () => {
    const { flawed, mended } = await race(
      `--exp orphans --trials 1 ${QUICK}`,
      withHelper('flawed', 'True'),
      withHelper('mended', 'False'),
    );
    expect([flawed, mended]).toEqual([['wedged'], ['ok']]);
  });

  test('work that has not inherited the lock runs on beside a rival', async () => {
    const { trials } = await race(
      '--exp orphans --trials 1',
      'exec:flock -n -o {lock} {hold}',
      shellLock('exec flock -n "$lock" "$hold"'),
    );
    expect(trials.map((row) => row.verdict)).toEqual(['multi-leader', 'ok']);
  });

  test('a first process that ends by itself cannot be orphaned', async () => {
    const lock = shellLock('(while [ -e /proc/$$ ]; do :; done; exec flock -n "$lock" "$hold") >/dev/null 2>&1 &');
    expect((await race('--exp orphans --trials 1', lock)).trials).toMatchObject([{ verdict: 'unsupported' }]);
  });

  test('work that goes on after its hold is no idle child', async () => {
    const lock = `exec:flock -n {lock} sh -c '"$LOCKRACE_HOLD"; sleep 1'`;
    const { trials } = await race('--exp orphans --trials 1 --wedge-after 600ms', lock);
    expect(trials.map((row) => row.verdict)).toEqual(['ok']);
  });

  test('work whose lock is freed only a while after the signal runs on beside a rival', async () => {
    const lock = shellLock(
      `mkdir "$lock" 2>/dev/null || exit; trap 'sleep 1; rmdir "$lock"; exit' TERM; "$hold" & wait; rmdir "$lock"`,
    );
    const { trials } = await race('--exp orphans --trials 2 --watch 300ms --wedge-after 4s', lock);
    expect(trials[1]).toMatchObject({ variant: 'SIGTERM to the first process', verdict: 'multi-leader' });
  });
});

describe('clocks', () => {
  test.skipIf(lacksTracer())("a script that goes by a file's age takes the lock when its clock is ahead", async () => {
    const lock =
      shellLock(`[ $(($(date +%s) - $(stat -c %Y "$lock" 2>/dev/null || date +%s))) -gt 100 ] && rmdir "$lock"
      mkdir "$lock" 2>/dev/null || exit 1; "$hold"; rmdir "$lock"`);
    const { trials } = await race('--exp skew --procs 2 --trials 2 --lease 1m --watch 100ms', lock);
    expect(trials.map((row) => row.verdict)).toEqual(['multi-leader', 'ok']);
  });

  const LEASE = { more: 'expires: true,', counts: 'Date.now() - fs.statSync(file).mtimeMs < leaseMs + 2000' };

  test('a holder that expects to read back the time that it wrote is dropped', async () => {
    const renewing = (stamp) => `const touch = () => {
        const wrote = Math.floor(Date.now() / 1000) * 1000 + 500;
        fs.utimesSync(mine, new Date(wrote), new Date(wrote));
        return ${stamp};
      };
      let stamp = touch();
      const renew = () => fs.statSync(mine).mtimeMs === stamp && (stamp = touch()) > 0;`;
    const { flawed, mended, summary, exitCode } = await race(
      '--exp coarse-time --trials 1 --lease 1m --renew 100ms --watch 100ms --check',
      noticeBoard('flawed', { ...LEASE, renew: renewing('wrote') }),
      noticeBoard('mended', { ...LEASE, renew: renewing('fs.statSync(mine).mtimeMs') }),
    );
    expect([flawed, mended, exitCode]).toEqual([['dropped'], ['ok'], 1]);
    expect(summary.map((row) => row.dropped_trials)).toEqual(['1', '0']);
  });

  test('a lease that could read times through a child is not shown to be safe', async () => {
    const prelude = "(await import('node:child_process')).execSync('true');";
    const renew = 'const renew = () => !fs.utimesSync(mine, new Date(), new Date());';
    const { trials } = await race('--exp coarse-time --trials 1', noticeBoard('child', { ...LEASE, prelude, renew }));
    expect(trials).toMatchObject([{ verdict: 'unsupported', detail: expect.stringContaining('a child process') }]);
  });

  test('two that sleep on one machine still agree on its monotonic clock', async () => {
    const lock = noticeBoard('mended', {
      ...LEASE,
      prelude: 'const now = () => Number(process.hrtime.bigint()) / 1e6;',
      text: 'String(now())',
      counts: "now() - fs.readFileSync(file, 'utf8') < leaseMs",
      renew: `let last = now();
        const renew = () => {
          const [before, time] = [last, (last = now())];
          fs.writeFileSync(mine, String(time), { flag: 'r+' });
          return time - before < leaseMs - 200;
        };`,
    });
    const { trials } = await race('--exp suspend --trials 2 --lease 2s --renew 200ms --watch 100ms', lock);
    expect(trials[1]).toMatchObject({ variant: 'both sleep', verdict: expect.stringMatching(/^(ok|inconclusive)$/) });
  });

  test('a lease that is timed by the monotonic clock outlives a sleep', async () => {
    const timedBy = (clock) => ({
      ...LEASE,
      counts: 'Date.now() - fs.statSync(file).mtimeMs < leaseMs',
      renew: `let last = ${clock};
        const renew = () => {
          const [before, now] = [last, (last = ${clock})];
          fs.utimesSync(mine, new Date(), new Date());
          return now - before < leaseMs - 100;
        };`,
    });
    const { flawed, mended } = await race(
      '--exp suspend --trials 1 --lease 3s --renew 200ms --watch 100ms',
      noticeBoard('flawed', timedBy('performance.now()')),
      noticeBoard('mended', timedBy('Date.now()')),
    );
    expect([flawed, mended]).toEqual([['multi-leader'], ['ok']]);
  });
});

test("the other time zone is as far away whatever the user's own is", async () => {
  const lock = writeLock(
    `tryAcquire({ path }) {
      const hold = excl(path);
      if (hold) fs.writeFileSync(path, String(localMs()));
      return hold ?? (localMs() - fs.readFileSync(path, 'utf8') > 6 * 3_600_000 ? { release() {} } : null);
    }`,
    'const localMs = () => Date.now() - new Date().getTimezoneOffset() * 60_000;',
  );
  const { trials } = await run(`--exp strangers --trials 10 ${QUICK}`, ['--locks', lock], {
    env: { TZ: 'Asia/Tokyo' },
  });
  expect(trials.find(({ variant }) => variant === 'another time zone')).toMatchObject({ verdict: 'multi-leader' });
});
