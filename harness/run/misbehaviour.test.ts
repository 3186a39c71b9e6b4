import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { distinct, run, tempDir, writeLock } from '../testing/cli.ts';

test.each([
  ['throws', 'async tryAcquire() { throw new Error("boom") }', 'acquire threw: boom'],
  ['throws in connect', 'async connect() { throw new Error("far") }, async tryAcquire() {}', 'connect threw: far'],
  ['exits', 'async tryAcquire() { process.exit(0) }', 'exited with status 0 by itself'],
  ['spins', 'async tryAcquire() { for (;;); }', 'the lock hung'],
  ['never answers', 'tryAcquire: () => new Promise(() => {})', 'the lock hung'],
  ['returns true', 'async tryAcquire() { return true }', 'must return null or a hold'],
  [
    'throws in release',
    'async tryAcquire({ path }) { return excl(path) && { release() { throw "no" } } }',
    'release threw: no',
  ],
  [
    'rejects on the side',
    'async tryAcquire({ path }) { Promise.reject(new Error("side")); return excl(path) }',
    'side',
  ],
])('a lock that %s is an error, and the next lock runs', async (_, members, detail) => {
  const { trials, exitCode } = await run(`--exp race --trials 3 --procs 2 --locks ${writeLock(members)},o-excl`);
  expect(trials.map((row) => row.verdict)).toEqual(['error', 'ok', 'error', 'ok', 'error', 'ok']);
  expect(trials[0].detail).toContain(detail);
  expect(exitCode).toBe(3);
});

test('a lock that throws is an error in every experiment', async () => {
  const { trials } = await run(
    `--trials 1 --procs 2 --locks ${writeLock('async tryAcquire() { throw new Error("boom") }')}`,
  );
  expect(trials.map((row) => row.verdict)).toEqual(Array(5).fill('error'));
});

test("a lock's own threads and children inherit no flags from its worker, and deprecations still warn", async () => {
  const lock = writeLock(`async tryAcquire() {
    const { Worker } = process.getBuiltinModule('node:worker_threads');
    const thread = new Worker('require("worker_threads").parentPort.postMessage(process.execArgv)', { eval: true });
    const flags = [...process.execArgv, ...(await new Promise((resolve) => thread.once('message', resolve)))];
    throw new Error(JSON.stringify({ flags, isQuiet: process.noDeprecation === true }));
  }`);
  const { trials } = await run(`--exp race --trials 1 --procs 2 --locks ${lock}`);
  expect(trials[0].detail).toContain('{"flags":[],"isQuiet":false}');
});

test('a lock may print as much as it likes', async () => {
  const lock = writeLock(`async tryAcquire({ path }) {
    console.log('{"type":"acquired"}\\n'.repeat(50000)); console.error('noise'.repeat(50000)); return excl(path);
  }`);
  const { trials, stdout, stderr } = await run(`--exp race --trials 3 --procs 3 --locks ${lock}`);
  expect(distinct(trials, 'verdict')).toEqual(['ok']);
  expect(stdout + stderr).not.toMatch(/acquired|noise/);
});

test('ELOCKUNSUPPORTED is a verdict of its own, and shows nothing under --check', async () => {
  const lock = writeLock(
    'async tryAcquire() { throw Object.assign(new Error("not here"), { code: "ELOCKUNSUPPORTED" }) }',
  );
  const { trials, summary, exitCode } = await run(`--exp race --trials 1 --procs 2 --check --locks ${lock}`);
  expect(trials).toMatchObject([{ verdict: 'unsupported', detail: 'not here', max_leaders: '' }]);
  expect([summary[0].multi_leader_rate, exitCode]).toEqual(['', 3]);
});

test.each([
  ['nothing', '', 2],
  ['a timer', 'setInterval(() => {}, 1000).unref()', 6],
  ['a descriptor', 'fs.openSync("/dev/null")', 6],
  ['a listener', 'process.on("exit", () => {})', 6],
])('workers are reused only when clean: a lock that leaves %s', async (_, leak, processes) => {
  const pids = tempDir();
  const lock = writeLock(
    `async tryAcquire({ path, options }) { fs.writeFileSync(options.pids + '/' + process.pid, ''); ${leak}; return excl(path) }`,
  );
  await run(`--exp race --trials 3 --procs 2 --lock-option pids=${pids} --locks ${lock}`);
  expect(readdirSync(pids)).toHaveLength(processes);
});

test("users' text stays text in CSV, and in the folder's names", async () => {
  const name = '=SUM(1,"2")/../x';
  const lock = writeLock(
    `name: ${JSON.stringify(name)}, minLeaseMs: 2000, async tryAcquire() { throw new Error('a,"b"\\nc') }`,
  );
  const { trials, out } = await run(`--exp race --trials 1 --procs 2 --locks ${lock}`);
  expect(trials).toMatchObject([
    { lock: `'${name}`, detail: 'acquire threw: a,"b" c', lease_ms: '2000', lease_raised_from_ms: '300' },
  ]);
  expect(JSON.parse(readFileSync(join(out, trials[0].history), 'utf8').split('\n')[0]).lock).toBe(name);
});
