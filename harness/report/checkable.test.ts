// A reader can see why a lock failed, and run it again.
import { existsSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { lockrace, MAIN, readCsv, run, tempDir, writeLock, writeTemp } from '../testing/cli.ts';
import { explore } from '../testing/exploring.ts';
import { EVENTS, readAll, report, saveRun } from '../testing/folders.ts';
import { historyOf } from '../testing/histories.ts';

const GRANTS = `async tryAcquire({ path }) {
  fs.writeFileSync(path + '.' + process.pid, 'x');
  return { release() {} };
}`;

test("the report's commands repeat a run in an empty folder, with no path of the author's", async () => {
  const lock = writeLock('tryAcquire: async ({ path }) => excl(path)');
  const first = await run(`--exp race --locks ${lock},mkdir --trials 2 --procs 2 --dir ${tempDir()}`);
  const { markdown, read } = await report(first.out);
  for (const text of [markdown, read('report.html')]) expect(text).not.toContain(dirname(lock));
  expect(read('sources/built-in/mkdir.ts')).toContain("name: 'mkdir'");

  const script = [...markdown.matchAll(/^```sh\n(.*?)^```$/gms)].map(([, text]) => text).join('');
  const cwd = tempDir();
  const standIns = 'npm() { :; }; npx() { shift; "$NODE" "$MAIN" "$@" --out again; }';
  await execa('sh', ['-ec', `${standIns}\n${script}`], { cwd, env: { NODE: process.execPath, MAIN } });
  const pick = (rows) => rows.map((row) => [row.lock, row.seed, row.verdict]);
  expect(pick(readCsv(join(cwd, 'again'), 'trials.csv'))).toEqual(pick(first.trials));
});

test('an option that no lock knows is refused, and one that is known is in both tables', async () => {
  const small = '--exp race --trials 1 --procs 2 --locks lease --lock-option';
  const { exitCode, stderr, out } = await run(`${small} whole-second=true`);
  expect([exitCode, stderr, existsSync(out)]).toEqual([2, expect.stringContaining('"whole-seconds"?'), false]);
  const { trials, summary } = await run(`${small} whole-seconds=true`);
  expect([trials[0].lock_options, summary[0].lock_options]).toEqual(Array(2).fill('whole-seconds=true'));
});

test('two leaders in a race come with their calls, source lines and owners, and the further trial is not counted', async () => {
  const { out, stdout, trials } = await run(`--exp race --locks ${writeLock(GRANTS)} --trials 2 --procs 2`);
  expect(trials).toHaveLength(2);
  expect(stdout).toMatch(/open lock\.<p\d> \(w\): ok.*<== fatal.*lock\.mjs:\d+/);
  // Trials that overlap end in any order, so the first to fail need not be the first.
  renameSync(join(out, 'causes/000001-race-mine.jsonl'), join(out, 'causes/000002-race-mine.jsonl'));
  expect((await report(out)).read('charts/cause-000002-race-mine.svg')).toMatch(/\(fatal\)/);
});

test("a search's diagram is folded, marks the fatal call, and agrees with the table", async () => {
  const { out } = await explore({ locks: 'lease', crashes: '0', pauses: '0' }, 'multi-leader');
  const { markdown, read } = await report(out);
  const mermaid = read('charts/sequence-lease-local-multi-leader.mmd');
  expect(mermaid.match(/->>/g).length).toBeLessThan(12);
  expect(mermaid).toMatch(/unlink lock \(ok\)\n.*the fatal call, locks\/lease\.ts/);
  expect(markdown).toMatch(/multi-leader\W+a holder killed beforehand and 2 processes \| up to 2 processes, 0 crashes/);
});

test('a search without a finding says where it started, what it assumed, or why it fell short', async () => {
  const bounds = { procs: '2', crashes: '0', pauses: '0', from: 'free' };
  const covered = await explore({ locks: 'mkdir', ...bounds });
  const cutShort = await explore({ locks: 'o-excl', ...bounds, budget: '1ms' });
  const { markdown } = await report(covered.out, cutShort.out);
  expect(markdown).toMatch(/mkdir on local, exhausted.*was covered, from a free lock; assumed: .*ids and pids/);
  expect(markdown).toMatch(/o.{1,2}excl on local, budget.*the budget ended/);
});

test("control characters in a lock's error reach neither a table nor the terminal", async () => {
  const lock = writeLock(String.raw`async tryAcquire() { throw new Error('a\u001b[2J\u0007\u009bb\u0000c'); }`);
  const { out, stdout, stderr, trials } = await run(`--exp race --locks ${lock} --trials 1 --procs 2`);
  await lockrace(['report', out]);
  const tables = Object.entries(readAll(out)).flatMap(([name, text]) => (name.endsWith('.csv') ? text : []));
  expect(trials[0].detail).toMatch(/a.*b.*c/);
  for (const text of [stdout, stderr, ...tables]) expect(text).not.toMatch(/[^\P{Cc}\n]/u);
});

test("a command's script is saved, and no other file that it names", async () => {
  const [script, settings] = [writeTemp('lock.sh', 'mkdir "$1" && "$2"; exit 0'), writeTemp('keys.env', 'KEY=private')];
  const { out } = await run('--exp race --trials 1 --procs 2 --locks', [`exec:sh ${script} {lock} {hold} ${settings}`]);
  const saved = Object.values(readAll(out)).join();
  expect([saved.includes('&& "$2"; exit 0'), saved.includes('KEY=private')]).toEqual([true, false]);
});

test("a path in a lock's error is in no timeline", async () => {
  const { read } = await report(
    saveRun([historyOf(EVENTS.error('cannot read /home/al/settings.json'))]),
    '--trial',
    '1',
  );
  const timeline = read('charts/timeline-000001-e-l.svg');
  expect([timeline.includes('settings.json'), timeline.includes('/home/al')]).toEqual([true, false]);
});
