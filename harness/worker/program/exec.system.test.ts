// `exec:` locks in races and faults, where the operating system chooses the order.
import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { distinct, isRunning, lockrace, run, tempDir, writeTemp } from '../../testing/cli.ts';
import { outcomes } from '../../testing/examples.ts';
import { COUNTER, lacksTracer, program, shellLock } from '../../testing/programs.ts';

const runWith = (lock, flags, extra = [], options = {}) => run(`${flags} --locks`, [lock, ...extra], options);
const FEW = '--trials 1 --procs 3 --wedge-after 400ms';
const MKDIR = 'mkdir "$lock" 2>/dev/null || exit 1; "$hold"; rmdir "$lock"';
const living = (pids) => readdirSync(pids).map(Number).filter(isRunning);

describe.skipIf(lacksTracer())('a command', () => {
  test.each(['exec:flock -n {lock} {hold}', 'exec:flock {lock} {hold}'])('%s survives every fault', async (lock) => {
    const names = ['churn', 'errno', 'kill', 'mid-acquire', 'pause', 'race', 'takeover', 'term'];
    const { trials } = await runWith(lock, `--exp ${names} --trials 2 --procs 3 --wedge-after 1s`);
    expect(outcomes(trials)).toEqual(names.map((name) => `${name} ok`));
  });

  test('may leave its hold to the background', async () => {
    // The first process has ended before the hold can begin.
    const late = '(while [ -e /proc/$$ ]; do :; done; exec flock -n "$lock" "$hold") >/dev/null 2>&1 &';
    expect(outcomes((await runWith(shellLock(late), '--exp race --trials 2 --procs 2')).trials)).toEqual(['race ok']);
  });

  test.each([
    [1, 'ok'],
    [2, 'damaged'],
  ])('that adds %d in the background is %s, once that has ended', async (step, verdict) => {
    const add = `read n <"$1/counter"; sleep 0.3; echo $((n + ${step})) >"$1/counter"`;
    const script = writeTemp('hook.sh', `(flock 9; ${add}) 9>>"$1/lock" >/dev/null 2>&1 &`);
    const scripts = ['--setup', COUNTER.setup, '--invariant', COUNTER.invariant];
    const { trials } = await runWith(`exec:sh ${script} {dir}`, '--exp race --trials 1 --procs 2', scripts);
    expect(trials).toMatchObject([{ verdict, detail: expect.not.stringContaining('the counter is 0') }]);
  });

  test('whose background moves to another process group, and is killed there, has not done its work', async () => {
    const job = `flock "$lock" sh -c '"$0"; sh ${program('add-one.sh')} "$LOCKRACE_DIR"' "$hold"`;
    // It spins, since a sleep would end the attempt.
    const late = 'while [ -e /proc/$$ ]; do :; done; n=0; while [ $((n += 1)) -lt 30000 ]; do :; done';
    const lock = shellLock(`(${late}; exec timeout 600 ${job}) >/dev/null 2>&1 &`);
    const scripts = ['--setup', COUNTER.setup, '--invariant', COUNTER.invariant];
    expect(outcomes((await runWith(lock, '--exp kill --trials 2 --procs 2', scripts)).trials)).toEqual(['kill ok']);
  });

  test('that has exited 0 counts as done, though it has left a long sleep behind', async () => {
    // Only the first run counts. The others leave the sleep.
    const first = `mkdir "$1/lock" 2>/dev/null && exec sh ${program('add-one.sh')} "$1"`;
    const script = writeTemp('hook.sh', `${first}; sleep 600 >/dev/null 2>&1 &`);
    const scripts = ['--setup', COUNTER.setup, '--invariant', COUNTER.invariant];
    const { trials } = await runWith(`exec:sh ${script} {dir}`, '--exp race --trials 1 --procs 2', scripts);
    expect(trials).toMatchObject([{ verdict: 'inconclusive', detail: expect.stringContaining('invariant failed') }]);
  });

  test('with no lock has two leaders, however late the second comes', async () => {
    const first = 'mkdir "$lock" 2>/dev/null || sleep 0.5; "$hold"';
    const { trials } = await runWith(shellLock(first), '--exp race --trials 2 --procs 2');
    expect(outcomes(trials)).toEqual(['race multi-leader']);
  });

  test('is wedged by a kill, and by SIGTERM unless it has a trap', async () => {
    const tidy = `mkdir "$lock" 2>/dev/null || exit 1; trap 'rmdir "$lock"' EXIT; trap exit TERM; "$hold"`;
    expect(outcomes((await runWith(shellLock(MKDIR), `--exp kill,term ${FEW}`)).trials)).toEqual([
      'kill wedged',
      'term wedged',
    ]);
    expect(outcomes((await runWith(shellLock(tidy), `--exp term ${FEW}`)).trials)).toEqual(['term ok']);
  });

  test('keeps a lock that it has in any descriptor, and may signal its own group', async () => {
    const lock = shellLock(`trap 'trap "" TERM; kill 0' EXIT; (exec 9>"$lock"; flock -n 9 && exec env -i "$hold")`);
    expect(outcomes((await runWith(lock, `--exp race,kill ${FEW}`)).trials)).toEqual(['kill ok', 'race ok']);
  });

  test('is killed whole, though it has left its session, and nothing outlives the run', async () => {
    const pids = tempDir();
    const lock = shellLock(
      `exec 9>"$lock"; flock -n 9 || exit 1; (setsid sleep 600 >/dev/null 2>&1 & : >${pids}/$!); "$hold"; flock -u 9`,
    );
    expect(outcomes((await runWith(lock, `--exp kill,race ${FEW}`)).trials)).toEqual(['kill ok', 'race ok']);
    expect(readdirSync(pids).length).toBeGreaterThan(2);
    await expect.poll(() => living(pids), { timeout: 30_000 }).toEqual([]);
  });

  test.each(['--exp pause --procs 2 --trials 50', 'explore --procs 3'])(
    'leaves nothing after kill -9 of lockrace %s',
    async (flags) => {
      const pids = tempDir();
      const lock = shellLock(`(setsid sh -c 'exec tail -f /dev/null' >/dev/null 2>&1 & : >${pids}/$!); ${MKDIR}`);
      const runner = lockrace([...flags.split(' '), '--locks', lock, '--out', tempDir()]);
      await expect
        .poll(() => readdirSync(pids).length > 4 && living(pids).length > 0, { timeout: 60_000, interval: 5 })
        .toBe(true);
      runner.kill('SIGKILL');
      await expect.poll(() => living(pids), { timeout: 30_000 }).toEqual([]);
    },
  );

  test('has its own threshold as its lease', async () => {
    const lock = `exec:sh ${program('stale.sh')} {lock} {hold} 10`;
    const { trials } = await runWith(lock, '--exp race --trials 1 --procs 2 --lock-option expires=10m');
    expect(trials).toMatchObject([{ verdict: 'ok', lease_ms: '600000' }]);
  });

  test('that has nothing to do after one run is not called wedged', async () => {
    const lock = shellLock('exec 9>"$lock"; flock -n 9 && [ ! -e "$dir/done" ] && "$hold" && : >"$dir/done"');
    const { trials } = await runWith(lock, `--exp kill,churn ${FEW}`);
    expect(outcomes(trials)).toEqual(['churn inconclusive', 'kill ok']);
  });

  test('gets its words as typed, with placeholders inside them', async () => {
    const dir = tempDir();
    const lock = `exec:sh -c '[ "$1" = "<$LOCKRACE_LOCK>, $LOCKRACE_DIR;" ] && flock -n "$LOCKRACE_LOCK" "$2"' - '<{lock}>, {dir};' {hold}`;
    const { trials } = await runWith(lock, `--exp race ${FEW}`, ['--dir', dir]);
    expect(distinct(trials, 'verdict')).toEqual(['ok']);
  });

  describe('with an invariant', () => {
    const scripts = ['--setup', COUNTER.setup, '--invariant', COUNTER.invariant];

    test('is damaged if two runs overlap', async () => {
      // Where there is a rival, neither writes until both have read.
      const overlap = writeTemp(
        'add.sh',
        `read n <"$1/counter"; : >"$1/read.$$"; for i in $(seq 50); do [ $(ls "$1" | wc -l) -gt 2 ] || sleep 0.02; done; echo $((n + 1)) >"$1/counter"`,
      );
      const { trials } = await runWith(`exec:sh ${overlap} {dir}`, '--exp race --trials 1 --procs 2', scripts);
      expect(trials).toMatchObject([
        { verdict: 'damaged', detail: expect.stringMatching(/\{done\} 2.*the counter is 1/) },
      ]);
    });

    test('is sound under flock, where every waiter gets its turn', async () => {
      const lock = `exec:flock {lock} sh ${program('add-one.sh')} {dir}`;
      const { trials, history } = await runWith(lock, '--exp race,mid-acquire,kill --trials 1 --procs 4', scripts);
      expect(outcomes(trials)).toEqual(['kill unsupported', 'mid-acquire ok', 'race ok']);
      expect(history(trials[0]).events).toContainEqual(
        expect.objectContaining({ type: 'invariant', done: 4, killed: 0 }),
      );
    });

    test('counts a run that exits from its trap as killed', async () => {
      const lock = shellLock(
        `trap 'exit 143' TERM; exec 9>"$lock"; flock -n 9 || exit 1; sh ${program('add-one.sh')} "$dir"; "$hold"`,
      );
      expect(outcomes((await runWith(lock, `--exp term ${FEW}`, scripts)).trials)).toEqual(['term ok']);
    });

    test('is an error, and not damage, if the invariant cannot run', async () => {
      const { trials } = await runWith('exec:true', '--exp race --trials 1 --procs 2', [
        '--invariant',
        'sh -c no-such-check',
      ]);
      expect(trials).toMatchObject([{ verdict: 'error', detail: expect.stringContaining('no-such-check') }]);
    });
  });

  test.each([
    ['is missing', () => 'exec:no-such-program {hold}', /there is no program "no-such-program"/],
    [
      'fails first',
      () => shellLock('seq 200 >&2; echo "KeyError: it" >&2; exit 4; $hold'),
      /status 4 without running \{hold\}.*KeyError: it$/,
    ],
    ['floods its output', () => shellLock('yes; $hold'), /over 16 MB of output/],
    ['forks and forks', () => shellLock('for n in $(seq 300); do sleep 30 & done; wait; $hold'), /over 200 processes/],
    ['holds twice', () => shellLock('$hold; $hold'), /more than once/],
    ['ends its hold itself', () => shellLock('flock "$lock" timeout 0.3 "$hold"'), /ended \{hold\} before/],
  ])('that %s is an error', async (_, lock, detail) => {
    const { trials, exitCode } = await runWith(lock(), '--exp pause --trials 1 --procs 2 --pause-for 1s');
    expect([exitCode, trials]).toMatchObject([3, [{ verdict: 'error', detail: expect.stringMatching(detail) }]]);
  });

  test.each([
    [['--locks', 'exec:flock {lock} true'], 'never runs {hold}'],
    [['--locks', 'exec:'], 'names no program'],
    [['--locks', 'exec:echo {done} {hold}'], '{done} has no meaning in --locks'],
    [['--locks', 'exec:{hold}', '--setup', 'false'], '--setup exited with status 1'],
    [['--locks', 'exec:{hold}', '--invariant', 'sh no-such.sh'], 'there is no file "no-such.sh"'],
    [['--locks', 'exec:{hold}', '--lock-option', 'expires=60'], 'needs a duration'],
    [['--locks', 'mkdir', '--invariant', 'true'], '--invariant is for an exec: lock'],
  ])('%j is refused', async (args, message) => {
    const { exitCode, stderr } = await lockrace(args, { cwd: tempDir() });
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});
