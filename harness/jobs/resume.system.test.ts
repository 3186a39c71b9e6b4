import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { distinct, lockrace, readCsv, run, tempDir, writeLock, writeTemp } from '../testing/cli.ts';
import { editManifest, readAll } from '../testing/folders.ts';

const PATIENTLY = { timeout: 120_000, interval: 20 };
const SMALL = '--exp race --procs 2 --trials 2';
const CORRECT = 'tryAcquire: async ({ path }) => excl(path)';

const keys = (rows) => rows.map((row) => [row.trial, row.experiment, row.lock, row.variant, row.seed].join());
const csvOf = (out) => (existsSync(join(out, 'trials.csv')) ? readFileSync(join(out, 'trials.csv'), 'utf8') : '');
const lineCount = (out) => csvOf(out).split('\n').length;

/** A correct lock whose attempts wait for as long as the file `gate` is there. */
function gatedLock() {
  const [gate, waiting] = [join(tempDir(), 'gate'), join(tempDir(), 'waiting')];
  const lock = writeLock(`async tryAcquire({ path }) {
    while (fs.existsSync('${gate}')) {
      fs.writeFileSync('${waiting}', '');
      await new Promise((done) => setTimeout(done, 10));
    }
    return excl(path);
  }`);
  return { lock, gate, waiting };
}

async function expectRefusal(args, out, message) {
  const before = readAll(out);
  const { exitCode, stderr } = await lockrace(['resume', out, ...args]);
  expect([exitCode, stderr.split('\n').at(-1)]).toEqual([2, expect.stringMatching(message)]);
  expect(readAll(out)).toEqual(before);
}

test('a run that is stopped again and again stays balanced, and ends with every trial once', async () => {
  const args = '--exp race,term,mid-acquire --locks o-excl,mkdir --procs 3 --trials 24 --seed 5';
  const out = join(tempDir(), 'run');
  let before = '';
  for (const signal of ['SIGKILL', 'SIGINT', 'SIGKILL'] as const) {
    const runner = lockrace(before === '' ? `${args} --out ${out}` : `resume ${out}`);
    await expect.poll(() => lineCount(out), PATIENTLY).toBeGreaterThan(before.split('\n').length + 7);
    runner.kill(signal);
    await runner;
    expect(csvOf(out).startsWith(before)).toBe(true);
    before = csvOf(out);
    const rounds = readCsv(out, 'trials.csv').map(({ trial }) => Number(trial));
    expect(rounds).toEqual(rounds.map((_, index) => 1 + Math.floor(index / 6)));
    if (rounds.length > 120) break;
  }
  expect((await lockrace(['resume', out])).exitCode).toBe(0);
  expect(csvOf(out).startsWith(before)).toBe(true);
  const whole = await run(args);
  expect(keys(readCsv(out, 'trials.csv'))).toEqual(keys(whole.trials));
  expect(readdirSync(out).sort()).toEqual(readdirSync(whole.out).sort());
  expect(readdirSync(join(out, 'histories'))).toHaveLength(144);
  expect(distinct(readCsv(out, 'summary.csv'), 'partial')).toEqual(['false']);
});

test('--trials is the new total, and works from any folder', async () => {
  const lock = writeLock(CORRECT);
  const { out, manifest } = await run(`${SMALL} --locks ./lock.mjs --seed 3`, [], { cwd: dirname(lock) });
  const before = csvOf(out);
  expect((await lockrace(['resume', 'run', '--trials', '5'], { cwd: dirname(out) })).exitCode).toBe(0);
  expect(csvOf(out).startsWith(before)).toBe(true);
  const whole = await run(`--exp race --procs 2 --trials 5 --locks ${lock} --seed 3`);
  expect(keys(readCsv(out, 'trials.csv'))).toEqual(keys(whole.trials));
  expect(manifest()).toMatchObject({ status: 'complete', plannedTrials: 5, resumes: [{ savedTrials: 2 }] });
  expect(manifest().command).toContain('--trials 5');

  await expectRefusal(['--trials', '4'], out, /total for each pair, and it already has 5/);
  const again = await lockrace(['resume', out]);
  expect([again.exitCode, again.stderr]).toEqual([0, expect.stringContaining('Nothing is left')]);
});

test('a row that was torn or never written is made from its history, and an edited one is refused', async () => {
  const { out, trials } = await run(`${SMALL} --locks o-excl`);
  const [file, whole] = [join(out, 'trials.csv'), csvOf(out)];
  for (const damage of [() => truncateSync(file, whole.length - 40), () => rmSync(file)]) {
    damage();
    expect([(await lockrace(['resume', out])).exitCode, csvOf(out)]).toEqual([0, whole]);
  }
  writeFileSync(file, whole.replace(',ok,', ',wedged,'));
  await expectRefusal(['--trials', '3'], out, /trials.csv has been changed/);
  writeFileSync(file, whole);
  editManifest(out, (manifest) => Object.assign(manifest, { finishedTrials: 0 }));
  rmSync(join(out, trials[0].history));
  await expectRefusal(['--trials', '3'], out, /has lost a history/);
});

test.each([
  [/version of the judge differs \(99 then/, (manifest) => Object.assign(manifest, { judgeVersion: 99 })],
  [/the kernel differs \(Linux 2.6 then/, (manifest) => Object.assign(manifest, { kernel: 'Linux 2.6' })],
  [/the lease differs \(300 ms then, 1 s now/, ({ flags }) => Object.assign(flags, { lease: '1s' })],
  [/the type of local differs \(xfs0 then/, ({ filesystems }) => Object.assign(filesystems[0], { fsType: 'xfs0' })],
  [/damaged at flags.cold/, ({ flags }) => Object.assign(flags, { cold: 'yes' })],
])('it refuses: %s', async (message, change) => {
  const { out } = await run(`${SMALL} --locks o-excl`);
  editManifest(out, change);
  await expectRefusal(['--trials', '3'], out, message);
});

test('it refuses a lock whose helper, or whose script, has changed', async () => {
  const helper = writeTemp('helper.mjs', 'export const one = 1;');
  const script = writeTemp('lock.sh', readFileSync('docs/examples/flock.sh', 'utf8'));
  for (const [lock, file] of [
    [writeLock(CORRECT, `import '${helper}';`), helper],
    [`cmd:sh ${script}`, script],
  ]) {
    const { out } = await run(SMALL, ['--locks', lock]);
    appendFileSync(file, '\n');
    await expectRefusal(['--trials', '3'], out, /the source of the lock \S+ differs/);
  }
});

test('a lock that is edited during a run stops it, and no trial of the new code is saved', async () => {
  const { lock, gate, waiting } = gatedLock();
  writeFileSync(gate, '');
  const running = run(`${SMALL} --wedge-after 10m --locks ${lock}`);
  await expect.poll(() => existsSync(waiting), PATIENTLY).toBe(true);
  appendFileSync(lock, '// changed');
  rmSync(gate);
  expect(await running).toMatchObject({
    exitCode: 3,
    trials: [],
    stderr: expect.stringContaining('changed during the run'),
  });
});

test('cases that were not tried are warned of until they are, and a budget that ends before them is no pass', async () => {
  const { out, manifest } = await run('--exp mid-acquire --locks mkdir --procs 2 --trials 1');
  expect(manifest().warnings).toEqual(['mid-acquire has 3 cases for mkdir; --trials 3 covers them all']);
  await lockrace(['resume', out, '--trials', '3']);
  expect(manifest().warnings).toEqual([]);

  const lock = writeLock('tryAcquire: async ({ path }) => (fs.existsSync(path) ? null : excl(path))');
  const cut = await run(`--exp mid-acquire --locks ${lock} --procs 2 --trials 3 --wedge-after 10m --budget 8s --check`);
  expect(cut.exitCode).toBe(3);
});

test('a password is not saved, and must be given again', async () => {
  const option = ['--lock-option', 'url=redis://u:secret@localhost'];
  const { out } = await run(`${SMALL} --locks ${writeLock('tryAcquire: async ({ path }) => excl(path)')}`, option);
  await expectRefusal(['--trials', '3'], out, /give --lock-option url=/);
  expect((await lockrace(['resume', out, '--trials', '3', ...option])).exitCode).toBe(0);
  expect(JSON.stringify(readAll(out))).not.toContain('secret');
});

test.each(['run', 'resume'])('while a %s is writing in a folder, a resume is refused', async (first) => {
  const { lock, gate, waiting } = gatedLock();
  const out = join(tempDir(), 'run');
  const args = `--exp race --procs 2 --wedge-after 10m --locks ${lock} --out ${out} --trials`;
  if (first === 'resume') await lockrace(`${args} 1`);
  writeFileSync(gate, '');
  const writer = lockrace(first === 'run' ? `${args} 3` : `resume ${out} --trials 3`);
  await expect.poll(() => existsSync(waiting), PATIENTLY).toBe(true);
  await expectRefusal(['--trials', '4'], out, /another lockrace is still running/);
  rmSync(gate);
  expect((await writer).exitCode).toBe(0);
  expect(readCsv(out, 'trials.csv').map(({ trial }) => trial)).toEqual(['1', '2', '3']);
});

test('a budget ends a trial that would never end, blames no lock, and is no pass', async () => {
  const { lock, gate } = gatedLock();
  writeFileSync(gate, '');
  const args = `--exp race --procs 2 --trials 3 --wedge-after 10m --locks o-excl,${lock} --budget 8s --check`;
  const { out, exitCode, stdout, trials, manifest } = await run(args);
  expect([exitCode, trials.filter((row) => row.lock === 'mine')]).toEqual([3, []]);
  expect(stdout).toMatch(/PARTIAL: stopped after [01] of 6 trials.*budget of 8 s.*\nTo continue: .*resume/);
  expect(manifest().status).toBe('partial');
  rmSync(gate);
  expect((await lockrace(['resume', out])).exitCode).toBe(0);
  expect(readCsv(out, 'trials.csv').map(({ verdict }) => verdict)).toEqual(Array(6).fill('ok'));
});

test('a long run says beforehand how long it will take', async () => {
  const { stderr } = await run('--exp kill --locks o-excl --procs 2 --trials 100000 --budget 8s');
  expect(stderr).toMatch(/^Running 100000 trials on local, which should take about \d+ (min|hours); the budget stops/);
});
