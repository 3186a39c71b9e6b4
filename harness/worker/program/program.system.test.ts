import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { splitLocks, splitWords } from '../../loading/command-line.ts';
import { distinct, isRunning, lockrace, run, tempDir, writeTemp } from '../../testing/cli.ts';
import { example, outcomes } from '../../testing/examples.ts';
import { lacksTracer, PYTHON } from '../../testing/programs.ts';

const script = (text) => `cmd:sh ${writeTemp('lock.sh', text)}`;
const runWith = (lock, flags, options = {}) => run(`${flags} --locks`, [lock], options);
/** A mkdir lock with no recovery. `onHeld` runs just before it says so. */
const mkdirLock = (prelude = '', onHeld = '') =>
  script(`${prelude}
    echo lockrace 1
    while read -r verb _ _ dir; do
      if [ $verb = release ]; then rmdir "$held"; held=; echo released
      elif mkdir "$dir" 2>/dev/null; then held=$dir; ${onHeld} echo held
      else echo busy; fi
    done`);

describe.skipIf(lacksTracer())('the examples', () => {
  test.each([
    ['python-fcntl', `cmd:'${PYTHON}' '${example('fcntl_lock.py')}'`, 'fcntl'],
    ['shell-flock', `cmd:sh '${example('flock.sh')}'`, 'flock'],
  ])('%s survives every fault that reaches it', async (name, lock, call) => {
    const reached = ['churn', 'errno', 'kill', 'mid-acquire', 'mid-release', 'pause', 'race', 'takeover', 'term'];
    const flags = `--exp ${reached},skew --trials 3 --procs 2 --wedge-after 500ms`;
    const { trials } = await runWith(lock, flags);
    expect(distinct(trials, 'lock')).toEqual([name]);
    expect(outcomes(trials)).toEqual([...reached.map((one) => `${one} ok`), 'skew ok'].sort());
    expect(distinct(trials, 'variant')).toContainEqual(expect.stringMatching(`^after call \\d: ${call} lock$`));
  });

  test('mid-acquire kills exactly after the call that it names', async () => {
    // Only a marker without its owner file stays for good.
    const lock = script(`echo lockrace 1
        while read -r verb _ _ dir; do
          if [ $verb = release ]; then echo released
          elif [ -d "$dir/owner" ]; then echo held
          elif mkdir "$dir.staging" 2>/dev/null || [ ! -d "$dir" ]; then mkdir "$dir" "$dir/owner"; echo held
          else echo busy; fi
        done`);
    const { trials } = await runWith(lock, '--exp mid-acquire --trials 3 --procs 2 --wedge-after 500ms');
    expect(outcomes(trials, 'variant').map((line) => line.replace('mkdirat', 'mkdir'))).toEqual([
      'after call 1: mkdir lock.staging ok',
      'after call 2: mkdir lock wedged',
      'after call 3: mkdir lock/owner ok',
    ]);
  });
});

test('a program may wait for the lock by itself', async () => {
  const waiter = script(`echo lockrace 1 waits=true
    while read -r verb _ _ path; do
      case $verb in
      acquire) until mkdir "$path" 2>/dev/null; do sleep 0.05; done; held=$path; echo held ;;
      release) rmdir "$held"; echo released ;;
      esac
    done`);
  const { trials } = await runWith(waiter, '--exp race,churn,kill --trials 1 --procs 2 --wedge-after 1s');
  expect(outcomes(trials)).toEqual(['churn ok', 'kill wedged', 'race ok']);
});

test('SIGTERM and kill -9 reach the program behind a launcher, and nothing outlives the run', async () => {
  const pids = tempDir();
  const tidy = mkdirLock(`trap '[ -z "$held" ] || rmdir "$held"; exit' TERM; : > ${pids}/$$`);
  const launched = script(`trap : TERM; ${tidy.slice('cmd:'.length)}; exit`);
  const flags = '--exp term,kill --trials 1 --procs 2 --wedge-after 500ms';
  expect(outcomes((await runWith(launched, flags)).trials)).toEqual(['kill wedged', 'term ok']);
  expect(outcomes((await runWith(mkdirLock(), flags)).trials)).toEqual(['kill wedged', 'term wedged']);
  expect(readdirSync(pids).length).toBeGreaterThan(2);
  await expect.poll(() => readdirSync(pids).map(Number).filter(isRunning), { timeout: 30_000 }).toEqual([]);
});

test.runIf(process.platform === 'linux')('SIGSTOP reaches the program, unless it leaves the group', async () => {
  const dir = tempDir();
  const lock = mkdirLock('', `echo $$ > ${dir}/pid;`);
  const experiment = writeTemp(
    'stop.mjs',
    `import fs from 'node:fs';
    export default { name: 'stop', async run(trial) {
      const holder = await trial.startOne();
      await trial.lead(holder);
      const stat = '/proc/' + fs.readFileSync('${dir}/pid', 'utf8').trim() + '/stat';
      await trial.pause(holder, {}, async () => {
        for (let left = 3000; !fs.readFileSync(stat, 'utf8').includes(') T '); left--) {
          if (left === 0) throw new Error('it runs on');
          await trial.sleep(10);
        }
      });
    } }`,
  );
  expect(outcomes((await runWith(lock, `--exp ${experiment} --trials 1 --procs 2`)).trials)).toEqual(['stop ok']);
  const { trials } = await runWith(lock.replace('cmd:', 'cmd:setsid '), '--exp kill --trials 1 --procs 2');
  expect(trials).toMatchObject([{ verdict: 'unsupported', detail: expect.stringContaining('process group') }]);
});

test('a lease is renewed, and its name, version, minimum and token are recorded', async () => {
  const lock = script(`printf 'lockrace 1 name=leased version=1.2 expires=true min-lease-ms=5000\\r\\n'
    while read -r verb lease _; do
      case $verb in try) echo "held $lease" ;; renew) echo held ;; *) echo released ;; esac
    done`);
  const { trials, history } = await runWith(lock, '--exp kill --trials 1 --procs 2');
  expect(trials).toMatchObject([{ lock: 'leased', lock_version: '1.2', lease_ms: '5000', verdict: 'multi-leader' }]);
  expect(history(trials[0]).events).toEqual(
    expect.arrayContaining(
      [{ type: 'acquired', token: 5000 }, { type: 'renewed' }].map((one) => expect.objectContaining(one)),
    ),
  );
});

const greeted = (answer) => `echo lockrace 1; while read -r _; do ${answer}; done`;

test.each([
  ['greets with nonsense', 'echo hello; cat', 'said "hello" as its greeting'],
  ['floods from the start', 'yes', 'said "y" as its greeting'],
  ['never greets', 'cat', 'said no line within 10 s'],
  ['dies at once', 'echo broken >&2; exit 7', 'exited with status 7; on standard error: broken'],
  ['dies with a long traceback', greeted('seq 1000 >&2; echo KeyError: last >&2; exit 1'), '1000 KeyError: last'],
  ['answers nonsense', greeted('echo maybe'), 'said "maybe" in answer to "try", where "held" or "busy" was expected'],
  ['floods with answers', greeted('yes busy'), 'said "busy" unasked'],
  ['floods with no newline', greeted('yes | tr -d "\\n"'), 'without a newline; its unfinished line: "yyy'],
  ['never answers', greeted(':'), 'acquire did not return'],
  ['exits when asked', greeted('exit 0'), 'exited with status 0'],
  ['reports an error', greeted('echo error disk on fire'), 'acquire threw: disk on fire'],
])('a program that %s is an error', async (_, text, detail) => {
  const { trials, exitCode } = await runWith(script(text), '--exp race --trials 2 --procs 2');
  expect([exitCode, distinct(trials, 'verdict')]).toEqual([3, ['error']]);
  for (const row of trials) expect(row.detail).toContain(detail);
});

test('a program that exits while it holds is an error, and its successor no second leader', async () => {
  // Each copy is found gone only at its release, as one that had exited a moment earlier would be.
  const lock = script(`echo lockrace 1; read -r _; echo held; read -r _`);
  const experiment = writeTemp(
    'both.mjs',
    `export default { name: 'both', async run(trial) {
      const both = await trial.start(2);
      await trial.volley(both);
      await trial.sleep(5);
      await Promise.all(both.map((one) => trial.release(one)));
    } }`,
  );
  const { trials, history } = await runWith(lock, `--exp ${experiment} --trials 1 --procs 2`);
  expect(history(trials[0]).events.filter(({ type }) => type === 'acquired')).toHaveLength(2);
  expect(trials).toMatchObject([{ verdict: 'error', detail: expect.stringContaining('exited with status 0') }]);
});

test('arguments arrive as typed, with no shell', async () => {
  const cwd = tempDir();
  const lock = `${mkdirLock(`printf '%s\\n' "$@" > args`)} $HOME ';' "a, b" * $(id) ''`;
  const { trials } = await runWith(`${lock},o-excl`, '--exp race --trials 1 --procs 2', { cwd });
  expect(trials.map((row) => row.verdict)).toEqual(['ok', 'ok']);
  expect(readFileSync(join(cwd, 'args'), 'utf8')).toBe('$HOME\n;\na, b\n*\n$(id)\n\n');
});

test('quotes matter only in a command', () => {
  expect(splitLocks("./it's.js, cmd:a 'b,c' d\\,e ,mkdir")).toEqual(["./it's.js", "cmd:a 'b,c' d\\,e", 'mkdir']);
  expect(splitWords(String.raw` a  "b \"c\" \n"d\ e`)).toEqual(['a', String.raw`b "c" \nd e`]);
});

test.each([
  ['cmd:', 'names no program'],
  ['cmd:./no-such-program', 'there is no program "./no-such-program"'],
  ['cmd:sh "open', 'unfinished quote'],
])('%s is refused', async (lock, message) => {
  const { exitCode, stderr } = await lockrace(['--locks', lock], { cwd: tempDir() });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
});
