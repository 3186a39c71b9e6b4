// Plain enumeration on several cores gives what it gives on one, and leaves nothing behind however it ends.
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test, vi } from 'vitest';
import { listCores } from '../../hosts/cores.ts';
import { listDescendants, readProc } from '../../support/process-tree.ts';
import { isRunning, lockrace, MAIN, readCsv, tempDir, writeLock } from '../../testing/cli.ts';
import { replay } from '../../testing/exploring.ts';
import { PRELUDE, search } from '../../testing/small-locks.ts';

const PLAIN = '--strategy plain --procs 2 --crashes 0 --pauses 0 --budget 4m'.split(' ');
const LOOKS_FIRST = 'tryAcquire: ({ path }) => (fs.existsSync(path), fs.existsSync(path), folder(path))';

/** A search that goes on until it is stopped, once its runners have their workers. */
async function startEndless() {
  const dir = tempDir();
  const job = lockrace(['explore', '--locks', 'mkdir', ...PLAIN, '--dir', dir, '--out', join(tempDir(), 'run')]);
  const named = (part) => listDescendants(job.pid).filter((pid) => readProc(pid, 'cmdline').includes(part));
  await vi.waitUntil(() => named('cached-main').length >= 8, { timeout: 60_000 });
  const all = listDescendants(job.pid);
  const isTidy = () => !all.some(isRunning) && readdirSync(dir).length === 0;
  return { job, runners: named('shares/runner'), tidied: () => vi.waitUntil(isTidy, { timeout: 60_000 }) };
}

describe.runIf(process.platform === 'linux' && availableParallelism() > 1)('shared enumeration', () => {
  test('a pass has the words of one runner, and at least its states', async () => {
    const args = [MAIN, 'explore', '--locks', writeLock(LOOKS_FIRST, PRELUDE), ...PLAIN, '--from', 'free', '--out'];
    const [one, all] = [join(tempDir(), 'run'), join(tempDir(), 'run')];
    await execa('taskset', ['-c', String(listCores()[0]), process.execPath, ...args, one]);
    await execa(process.execPath, [...args, all]);
    const [[alone], [shared]] = [one, all].map((folder) => readCsv(folder, 'explore.csv'));
    expect(shared).toMatchObject({ verdict: 'exhausted', detail: alone.detail, untried: alone.untried });
    // Each runner counts the top of the tree.
    expect(Number(shared.states)).toBeGreaterThan(Number(alone.states));
  });

  test('each flaw is reported once, with a trace that replays', async () => {
    const members = `tryAcquire({ path }) {
      if (fs.existsSync(path)) return null;
      return folder(path) ?? { release() {} };
    }`;
    const { verdicts, rows, find } = await search(members, { strategy: 'plain', crashes: '1' });
    expect(verdicts.toSorted()).toEqual(['multi-leader', 'wedged']);
    expect(rows[0].search).toBe('stopped');
    expect((await replay(find('multi-leader').file)).status).toBe('reproduced');
  });

  test('a lock that goes otherwise on another core is no pass', async () => {
    const prelude =
      "const core = Number(/Cpus_allowed_list:\\s*(\\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1]);";
    const members = `tryAcquire({ path }) {
      for (let looks = [${listCores()}].indexOf(core) % 2 ? 1 : 3; looks > 0; looks--) fs.existsSync(path);
      return folder(path);
    }`;
    const { rows } = await search(members, { strategy: 'plain' }, prelude);
    expect(rows).toMatchObject([{ verdict: 'budget', detail: expect.stringContaining('from one core to another') }]);
  });

  test.each(['SIGINT', 'SIGKILL'])('%s leaves no process and no folder', async (signal) => {
    const { job, tidied } = await startEndless();
    job.kill(signal);
    expect((await job).failed).toBe(true);
    await tidied();
  });

  test('the loss of a runner is the failure of the job, and no verdict', async () => {
    const { job, runners, tidied } = await startEndless();
    process.kill(runners[0], 'SIGKILL');
    const { exitCode, stdout, stderr } = await job;
    expect([exitCode, stderr]).toEqual([3, expect.stringContaining('a runner ended with SIGKILL')]);
    expect(stdout).toContain('PARTIAL');
    await tidied();
  });
});
