import { spawn, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isRunning, MAIN, readCsv, writeLock } from '../testing/cli.ts';
import { example } from '../testing/examples.ts';
import { works } from '../testing/requires.ts';
import { sharedTempDir } from '../testing/stores.ts';
import { listTasks } from './limits.ts';

const PATIENTLY = { timeout: 120_000 };
const RACE = ['--exp', 'race', '--trials', '2'];
const JOBS = [
  ['a run', [...RACE, '--procs', '30']],
  ['a search', ['explore', '--procs', '4']],
  ['a program', [...RACE, '--procs', '30', '--locks', `cmd:sh '${example('flock.sh')}'`]],
  ['a module', [...RACE, '--procs', '30', '--locks', example('my-lock.mjs')]],
] as const;

function start(limit: string, args: readonly string[], user = {}) {
  const [temp, out] = [sharedTempDir(), sharedTempDir()];
  const options = { ...user, cwd: '/', env: { TMPDIR: temp }, reject: false };
  const child = execa('prlimit', [limit, '--core=0', process.execPath, MAIN, ...args, '--out', out], options);
  onTestFinished(() => void child.kill('SIGKILL'));
  return child.then(({ exitCode, stderr }) => ({
    exitCode,
    // Without the lines that announce a run.
    said: stderr.split('\n').filter((line) => !/^(Running| {2}local:)/.test(line)),
    verdicts: [...readCsv(out, 'trials.csv'), ...readCsv(out, 'explore.csv')].map(({ verdict }) => verdict),
    left: readdirSync(temp),
  }));
}

function stoppedBy(setting: string) {
  const line = RegExp(`^lockrace: the limit of .* is too low: raise it \\(${setting}\\), or lower --procs$`);
  return { exitCode: 3, said: [expect.stringMatching(line)], verdicts: [], left: [] };
}

describe.runIf(works('prlimit', '--version'))('at the limit of open files', () => {
  test.each(JOBS)('%s stops in one line', async (_, args) => {
    for (const files of [24, 32, 60]) expect(await start(`--nofile=${files}`, args)).toEqual(stoppedBy('ulimit -n'));
  });

  test('a module that cannot open its files as it loads is not called broken', async () => {
    const lock = writeLock('tryAcquire: async () => null', "for (let n = 0; n < 200; n++) fs.openSync('/dev/null');");
    expect(await start('--nofile=128', [...RACE, '--procs', '2', '--locks', lock])).toEqual(stoppedBy('ulimit -n'));
  });

  test('fewer trials overlap, so that a run fits', async () => {
    const args = '--exp kill --locks flock --trials 20 --procs 2'.split(' ');
    expect(await start('--nofile=100', args)).toEqual({
      exitCode: 0,
      said: [],
      verdicts: Array(20).fill('ok'),
      left: [],
    });
  });
});

// The limit is on all of a user's processes and does not bind root, so each run needs a uid that nobody has.
let lastUid = 100_000 + (process.pid % 10_000) * 100;
function newUser() {
  do lastUid++;
  while (listTasks().some(({ uid }) => uid === lastUid));
  return { uid: lastUid, gid: lastUid };
}

function listRunning(uid: number): string[] {
  const isOwn = (pid: string) => statSync(`/proc/${pid}`, { throwIfNoEntry: false })?.uid === uid;
  return readdirSync('/proc').filter((pid) => isRunning(Number(pid)) && isOwn(pid));
}

const canDropRoot =
  process.getuid?.() === 0 &&
  works('prlimit', '--version') &&
  spawnSync(process.execPath, [MAIN, '--version'], { ...newUser(), cwd: '/' }).status === 0;

describe.runIf(canDropRoot)('at the limit of processes', () => {
  test.each(JOBS)('%s stops in one line, and leaves no process', async (_, args) => {
    for (const tasks of [14, 25, 60]) {
      const user = newUser();
      expect(await start(`--nproc=${tasks}`, args, user)).toEqual(stoppedBy('ulimit -u'));
      await expect.poll(() => listRunning(user.uid), PATIENTLY).toEqual([]);
    }
  });

  test.each([
    ['aborts for lack of a thread', "await fs.promises.stat('/');"],
    ['cannot fork, and answers that it is taken', "if (require('child_process').spawnSync('true').error) return null;"],
  ])('when others use up the limit, a lock that %s is not blamed', async (_, body) => {
    const [user, dir] = [newUser(), sharedTempDir()];
    const [lock, waiting, go] = ['lock.cjs', 'waiting', 'go'].map((name) => join(dir, name));
    writeFileSync(
      lock,
      `const fs = require('fs');
      module.exports = { name: 'mine', async tryAcquire() {
        fs.writeFileSync('${waiting}', '');
        while (!fs.existsSync('${go}')) await new Promise((done) => setTimeout(done, 10));
        ${body}
        return { release() {} };
      } };`,
    );
    const running = start('--nproc=120', [...RACE, '--procs', '2', '--wedge-after', '200ms', '--locks', lock], user);
    await expect.poll(() => existsSync(waiting), PATIENTLY).toBe(true);
    const others = Array.from({ length: 120 }, () => spawn('sleep', ['600'], { ...user, cwd: '/', stdio: 'ignore' }));
    onTestFinished(() => {
      for (const other of others) other.kill('SIGKILL');
    });
    writeFileSync(go, '');
    expect(await running).toEqual(stoppedBy('ulimit -u'));
  });
});
