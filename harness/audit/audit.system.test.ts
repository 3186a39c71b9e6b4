import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { split } from 'shlex';
import { describe, expect, test } from 'vitest';
import { lockrace, readCsv, run, tempDir, writeLock } from '../testing/cli.ts';
import { report } from '../testing/folders.ts';
import { lacksContainers } from '../testing/requires.ts';

async function audit(flags, extra = []) {
  const result = await run(`audit ${flags}`, extra);
  const read = (name) => readFileSync(join(result.out, name), 'utf8');
  return { ...result, read, rows: readCsv(result.out, 'audit.csv') };
}

describe.skipIf(lacksContainers())('a whole audit', () => {
  test('passes a lock whose one flaw is allowed, and ends when nothing is left to try', async () => {
    const { exitCode, stdout, rows, out, read } = await audit('--locks o-excl --budget 30m --allow *:wedged,pause');
    expect([exitCode, stdout]).toEqual([
      0,
      expect.stringMatching(/Never two holders\? +yes.*after a crash\? +no, allowed \(1\)/s),
    ]);
    expect(stdout).toContain('Allowed, but not found: pause.');
    expect(stdout).not.toMatch(/^2\. /m);
    const applying = rows.filter(({ applies }) => applies === 'true');
    expect(applying.filter(({ covered, evidence }) => covered !== 'true' || !read(evidence))).toEqual([]);
    expect(rows.find(({ experiment }) => experiment === 'kill')).toMatchObject({ verdict: 'wedged', allowed: 'true' });
    expect(rows.find(({ experiment }) => experiment === 'partition')).toMatchObject({
      verdict: 'unsupported',
      covered: '',
    });
    expect(read('junit.xml')).toContain('failures="0" errors="0"');
    expect((await report(out)).markdown).toMatch(/## Audit.*Recovers after a crash/s);
    expect((await lockrace(['resume', out])).stderr).toContain('made by audit');
  });

  test('fails a lock with a race though its wedge is allowed, and each command shows its finding again', async () => {
    const { exitCode, stdout, read } = await audit('--locks stat-then-create --budget 30m --allow explore:wedged');
    expect([exitCode, stdout]).toEqual([
      1,
      expect.stringMatching(/Never two holders\? +NO \(1\).*1\. multi-leader in explore.*ENOENT/s),
    ]);
    const { findings } = JSON.parse(read('audit.json')).locks[0];
    const wedge = findings.find(({ verdict, allowed }) => verdict === 'wedged' && !allowed);
    expect(wedge.calls).toMatch(/kill -9.*nobody gets the lock; left: lock/s);
    for (const command of [/lockrace replay .*/.exec(stdout)[0], wedge.command]) {
      const again = await lockrace([...split(command).slice(1), '--check'], { cwd: tempDir() });
      expect([command, again.exitCode]).toEqual([command, 1]);
    }
  });
});

test('a lock that throws is no pass, whatever is allowed', async () => {
  const lock = writeLock("tryAcquire() { throw new Error('=no <b>\\u001b[2J disk'); }");
  const { exitCode, stdout, rows, read } = await audit('--allow *,race:error --locks', [lock]);
  expect([exitCode, stdout]).toEqual([3, expect.stringContaining('the lock failed in every trial')]);
  expect(rows.filter(({ verdict, covered }) => verdict === 'ok' || covered === 'true')).toEqual([]);
  expect(stdout + read('audit.md') + read('junit.xml')).not.toContain('\u001b');
  expect(read('junit.xml')).not.toContain('<b>');
});

test('a budget that runs out is no pass', async () => {
  const { exitCode, stdout, rows } = await audit('--locks flock --budget 2s');
  expect([exitCode, stdout]).toEqual([3, expect.stringContaining('raise --budget')]);
  expect(rows.find(({ experiment }) => experiment === 'suspend')).toMatchObject({
    verdict: 'budget',
    covered: 'false',
  });
});

test.each([
  ['--locks flock --allow kil:wedged', 'did you mean "kill"'],
  ['--locks flock --budget 2', 'needs a duration'],
  ['--allow race', 'needs a lock'],
])('audit %s is bad usage', async (flags, message) => {
  const { exitCode, stderr, rows } = await audit(flags);
  expect([exitCode, stderr.split('\n'), rows]).toEqual([2, [expect.stringContaining(message)], []]);
});

test.each([[[]], [['command']], [['locks/the lock.py']]])(
  'init %j writes what runs as it is, and never overwrites',
  async (args) => {
    const cwd = tempDir();
    const { stdout } = await lockrace(['init', ...args], { cwd });
    const spec = split(/lockrace audit .*/.exec(stdout)[0]).at(-1);
    const { trials } = await run('--exp race --procs 2 --trials 1 --wedge-after 1s --locks', [spec], { cwd });
    expect(trials.map(({ verdict }) => verdict)).toEqual(['ok']);

    const file = join(cwd, /Wrote (.*)\. It/.exec(stdout)[1]);
    writeFileSync(file, 'mine');
    expect([(await lockrace(['init', ...args], { cwd })).exitCode, readFileSync(file, 'utf8')]).toEqual([2, 'mine']);
  },
);
