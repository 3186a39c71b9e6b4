import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseHistory } from '../history/parse.ts';
import { judge } from '../judge/judge.ts';
import { lockrace, readCsv, run, writeLock, writeTemp } from '../testing/cli.ts';
import { explore, replay } from '../testing/exploring.ts';
import { lacksTracer } from '../testing/programs.ts';
import { clearingLate } from '../testing/small-locks.ts';

const NO_FAULTS = { procs: '2', crashes: '0', pauses: '0' };
/** For a module that has no thresholds, so that nothing waits for one. */
const BRISK = { 'pause-for': '10ms', 'wedge-after': '50ms', watch: '10ms' };
const SLEEP = "import { setTimeout as sleep } from 'node:timers/promises';";

const calls = (trace, role = 'contender') =>
  trace.steps
    .filter((step) => step.type === 'call' && step.name !== 'close' && trace.contenders[step.who].role === role)
    .map((step) => `${trace.contenders[step.who].name} ${step.name}`);

test('the command prints the race of stat-then-create in 4 calls, and a replay command that works', async () => {
  const { out, stdout, exitCode } = await run(
    'explore --locks stat-then-create --check --pause-for 10ms --wedge-after 50ms',
  );
  expect(exitCode).toBe(1);
  const rows = readCsv(out, 'explore.csv');
  expect(rows.map(({ verdict }) => verdict).sort()).toEqual(['multi-leader', 'wedged']);
  const race = rows.find(({ verdict }) => verdict === 'multi-leader');
  expect(race).toMatchObject({ lock: 'stat-then-create', fs: 'local', procs: '2', crashes: '0', steps: '4' });
  expect(stdout).toMatch(/stat lock: ENOENT.*locks\/stat-then-create\.ts:\d+/);
  expect(stdout).toContain(`lockrace replay ${join(out, race.trace)}`);
  expect(judge(parseHistory(readFileSync(join(out, race.history), 'utf8'), '')).verdict).toBe('multi-leader');

  expect(await lockrace(['replay', join(out, race.trace), '--check'])).toMatchObject({ exitCode: 1 });
  const fixed = await lockrace(['replay', join(out, race.trace), '--locks', 'o-excl', '--check']);
  expect(fixed.exitCode).toBe(3);
  expect(fixed.stdout).toMatch(
    /diverged at step 2 of 8: the trace has A do "stat lock", but it now does "open lock \(wx\)"/,
  );
});

test('a trace replays 20 times out of 20', async () => {
  const { file } = (await explore({ locks: 'mkdir-naive', ...NO_FAULTS, ...BRISK }, 'multi-leader')).find(
    'multi-leader',
  );
  const statuses = [];
  for (let time = 0; time < 20; time++) statuses.push((await replay(file)).status);
  expect(statuses).toEqual(Array(20).fill('reproduced'));
});

test('lease: the takeover race and the empty file, with no hint', async () => {
  const { find } = await explore({ locks: 'lease' });
  const race = find('multi-leader');
  expect(
    calls(race.trace)
      .filter((call) => call.endsWith('unlink'))
      .sort(),
  ).toEqual(['A unlink', 'B unlink']);
  const wedge = find('wedged');
  expect(calls(wedge.trace)).toEqual(['A open', 'A open']);
  expect(wedge.trace.steps).toContainEqual(expect.objectContaining({ name: 'read', result: 'empty' }));
  for (const { file } of [race, wedge]) expect((await replay(file)).status).toBe('reproduced');
});

describe('correct locks are not accused', () => {
  test.each([
    ['mkdir', { procs: '2', crashes: '1' }],
    ['lease-fenced', { procs: '2', crashes: '0', pauses: '1' }],
    ['queue', NO_FAULTS],
    ['flock', NO_FAULTS],
  ])('%s', async (locks, bounds) => {
    const { rows } = await explore({ locks, ...bounds });
    expect(rows, rows[0].detail).toMatchObject([{ verdict: 'exhausted', search: 'exhausted' }]);
    expect(rows[0].schedules).toBeGreaterThan(1);
  });

  test('a waiter that counts its tries is not wedged', async () => {
    const times = { 'pause-for': '10ms', 'wedge-after': '10s', watch: '5s' };
    const { verdicts } = await explore({ locks: writeLock(clearingLate(6)), ...NO_FAULTS, ...times });
    expect(verdicts).toEqual(['budget']);
  });

  test('o-excl wedges, and never has two leaders', async () => {
    const { rows } = await explore({ locks: 'o-excl', ...BRISK });
    expect(rows).toMatchObject([{ verdict: 'wedged', search: 'exhausted' }]);
  });
});

describe('what was not shown is never a pass', () => {
  test('a spent budget', async () => {
    const { out, exitCode } = await run('explore --locks mkdir --budget 1ms --check');
    expect([exitCode, readCsv(out, 'explore.csv')[0].verdict]).toEqual([3, 'budget']);
  });

  test('a file beside the directory is unsupported', async () => {
    const locks = writeLock("async tryAcquire({ dir }) { return excl(fs.realpathSync(dir) + '.lock'); }");
    expect((await explore({ locks, ...NO_FAULTS, ...BRISK })).verdicts).toEqual(['unsupported']);
  });

  test.skipIf(lacksTracer())('a native addon is left to the tracer', async () => {
    const prelude = `import '${createRequire(import.meta.url).resolve('koffi')}';`;
    const locks = writeLock('async tryAcquire({ path }) { return excl(path); }', prelude);
    const { row } = (await explore({ locks, ...NO_FAULTS, ...BRISK }, 'wedged')).find('wedged');
    expect(row.held_by).toBe('tracer');
  });

  test('a lock that throws in one order is an error, with the trace', async () => {
    const locks = writeLock(`async tryAcquire({ path }) {
      const hold = excl(path);
      if (!hold) fs.statSync(path);
      return hold;
    }`);
    const { trace } = (await explore({ locks, ...NO_FAULTS, ...BRISK })).find('error');
    expect(trace.steps.at(-1)).toMatchObject({ name: 'stat', result: 'ENOENT', outcome: 'error' });
  });

  test('sleeps on the way to a free lock use up no round', async () => {
    const members = `async acquire({ path }) {
      for (let nap = 0; nap < 3; nap++) await sleep(1);
      while (fs.existsSync(path)) await sleep(1);
      fs.writeFileSync(path, '');
      return { release: () => fs.rmSync(path, { force: true }) };
    }`;
    const { verdicts } = await explore({ locks: writeLock(members, SLEEP), ...NO_FAULTS, ...BRISK }, 'multi-leader');
    expect(verdicts).toContain('multi-leader');
  });

  test('a lock that hangs is an error', async () => {
    const locks = writeLock('async tryAcquire({ path }) { return excl(path) ?? new Promise(() => {}); }');
    expect((await explore({ locks, ...NO_FAULTS, ...BRISK })).find('error').row.detail).toMatch(/hung/);
  });

  test('a lock that does not repeat itself is not exhausted', async () => {
    const locks = writeLock(`async tryAcquire({ path, dir }) {
      for (let n = 0; n < 4; n++) Math.random() < 0.5 ? fs.readdirSync(dir) : fs.accessSync(dir);
      return excl(path);
    }`);
    const { rows } = await explore({ locks, ...NO_FAULTS, ...BRISK, budget: '2s' });
    expect(rows.filter(({ verdict, search }) => verdict === 'multi-leader' || search !== 'budget')).toEqual([]);
  });
});

test('random walks find a race too', async () => {
  const { verdicts } = await explore({ locks: 'lease-rename', strategy: 'random', seed: '1' }, 'multi-leader');
  expect(verdicts).toContain('multi-leader');
});

test.each([
  ['{"format": "lockrace-trace", "vers', /cut short or damaged/],
  ['null', /not a lockrace trace/],
  ['{"format": "lockrace-trace", "version": 2}', /newer than this lockrace reads/],
  ['{"format": "lockrace-trace", "version": 1}', /damaged at lockraceVersion/],
])('a bad trace gets one clear line: %s', async (text, message) => {
  const { exitCode, stderr } = await lockrace(['replay', writeTemp('trace.json', text)]);
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(message);
});
