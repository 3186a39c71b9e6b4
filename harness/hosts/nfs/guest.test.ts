// Each test boots a real guest.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { distinct, isRunning, lockrace, readCsv, run, tempDir, writeLock } from '../../testing/cli.ts';
import { lacks, works } from '../../testing/requires.ts';
import { ensureImage } from './image.ts';

const PATIENT = { timeout: 280_000, interval: 200 };

function verdicts(trials, lock, experiment = 'race') {
  return distinct(
    trials.filter((row) => row.lock === lock && row.experiment === experiment),
    'verdict',
  );
}

/** Starts a run that would go on for long, and returns once `isReady` holds and its qemu is there. */
async function startLongRun(isReady, env = {}) {
  const out = join(tempDir(), 'run');
  const args = '--fs nfs --hosts 1 --exp race --locks o-excl --procs 2 --trials 100000 --out';
  const runner = lockrace([...args.split(' '), out], { env: { LOCKRACE_ACCEL: 'tcg', ...env } });
  const qemu = await vi.waitFor(() => {
    expect(isReady(out)).toBe(true);
    const children = readFileSync(`/proc/${runner.pid}/task/${runner.pid}/children`, 'utf8').trim().split(' ');
    const pid = children.find((child) => readFileSync(`/proc/${child}/comm`, 'utf8').startsWith('qemu'));
    expect(pid).toBeDefined();
    return Number(pid);
  }, PATIENT);
  return { runner, qemu, out };
}

describe.skipIf(lacks('qemu-system-x86', works('qemu-system-x86_64', '--version')))('the NFS guest', () => {
  let image: string;
  beforeAll(async () => {
    image = await ensureImage({ notify() {}, signal: new AbortController().signal });
  });

  test("on the re-export: the kernel refuses flock, O_EXCL holds, and a user's module finds its packages", async () => {
    // It fails unless each client is a machine of its own, and says which by its token.
    const mine = writeLock(
      `async tryAcquire({ path, host }) {
        const read = (file) => fs.readFileSync(file, 'utf8').trim();
        if (read('/etc/machine-id') !== host.machineId) throw new Error('machine id');
        if (read('/proc/sys/kernel/random/boot_id') !== host.bootId) throw new Error('boot id');
        if (fs.statfsSync(dirname(path)).type !== nfsMagic) throw new Error('not on NFS');
        // A pid file: right on one machine, and wrong where the holder's pid means nothing.
        for (;;) {
          try { fs.symlinkSync(String(process.pid), path); return { release() {} }; } catch {}
          try { process.kill(Number(fs.readlinkSync(path)), 0); return null; } catch {}
          fs.rmSync(path, { force: true });
        }
      }`,
      "import { dirname } from 'node:path'; import nfsMagic from 'magic';",
    );
    mkdirSync(join(dirname(mine), 'node_modules/magic'), { recursive: true });
    writeFileSync(join(dirname(mine), 'node_modules/magic/index.js'), 'module.exports = 0x6969;');

    const { trials, manifest, stderr } = await run('--fs nfs-reexport --exp race --trials 2 --procs 2', [
      '--locks',
      `o-excl,mkdir,flock,${mine}`,
    ]);
    expect(trials, stderr).toHaveLength(8);
    expect(['o-excl', 'mkdir', 'flock', 'mine'].map((lock) => verdicts(trials, lock))).toEqual([
      ['ok'],
      ['ok'],
      ['unsupported'],
      ['multi-leader'],
    ]);
    expect(trials.find(({ lock }) => lock === 'flock').detail).toMatch(/ENOTSUPP.*524/);
    expect(manifest().filesystems[0]).toMatchObject({ fsType: 'nfs4', nfsVersion: '4.2' });
    expect(distinct(trials, 'mount_options')).toEqual([expect.stringMatching(/vers=4\.2.*acdirmax=1,/)]);
    expect(distinct(trials, 'kernel')).toEqual([expect.stringMatching(/^Linux 6\.12/)]);
  });

  test('with NFS 3 and nolock, flock has a leader on each client', async () => {
    const args = '--fs nfs --nfs-version 3 --mount-options nolock --exp race --locks flock --trials 2 --procs 2';
    const { trials, stderr } = await run(args);
    expect(distinct(trials, 'max_leaders'), stderr).toEqual(['2']);
  });

  test('with NFS 3, flock works from the first trial, in a container too', async () => {
    const args = '--fs nfs --nfs-version 3 --exp containers --locks flock --trials 1 --procs 3';
    const { trials, stderr } = await run(args);
    expect(distinct(trials, 'verdict'), stderr).toEqual(['ok']);
  });

  test('mkdir and flock sit out a partition and a lost host, and recover when the host returns', async () => {
    const args = '--fs nfs --hosts 1 --exp partition,host-loss --locks mkdir,flock --trials 2 --procs 2';
    const { trials, history, stderr } = await run(args);
    expect(trials, stderr).toHaveLength(8);
    expect([distinct(trials, 'verdict'), distinct(trials, 'fault_fired')]).toEqual([['ok'], ['true']]);
    for (const row of trials) {
      const { events } = history(row);
      const over = events.findLastIndex(({ type, kind }) => type === 'outage-over' || kind === 'reboot');
      const successor = events.findIndex(({ type, who }) => type === 'acquired' && who !== 0);
      if (row.variant === 'stays away') expect(successor).toBe(-1);
      else if (row.lock === 'mkdir') expect(successor).toBeGreaterThan(over);
      else expect(row.gap_ms).not.toBe('');
    }
  });

  test('a holder that is in the middle of a call when its host is lost is not blamed for that call', async () => {
    const lock = writeLock(`async tryAcquire({ path }) {
      const hold = excl(path);
      return hold && { ...hold, renew: async () => Boolean(await fs.promises.statfs(path)) };
    }`);
    const args = `--fs nfs --hosts 1 --exp host-loss --locks ${lock} --trials 1 --procs 2 --renew 20ms`;
    const { trials, stderr } = await run(args);
    expect(trials, stderr).toMatchObject([{ variant: 'stays away', verdict: 'ok', fault_fired: 'true' }]);
  });

  test('when it dies, the finished trials are kept and no lock is blamed', async () => {
    const { runner, qemu, out } = await startLongRun((out) => readCsv(out, 'trials.csv').length > 0);
    process.kill(qemu, 'SIGKILL');
    const { exitCode, stderr } = await runner;
    expect(exitCode).toBe(3);
    expect(stderr).toMatch(/the NFS guest failed: qemu died of SIGKILL\n.*console/);
    expect(distinct(readCsv(out, 'trials.csv'), 'verdict')).toEqual(['ok']);
    expect(JSON.parse(readFileSync(join(out, 'manifest.json'), 'utf8')).status).toBe('partial');
  });

  test('when it hangs, it is given up and killed', async () => {
    const { runner, qemu } = await startLongRun(existsSync, { LOCKRACE_GUEST_TIMEOUT: '3s' });
    process.kill(qemu, 'SIGSTOP');
    const { exitCode, stderr } = await runner;
    expect([exitCode, isRunning(qemu)]).toEqual([3, false]);
    expect(stderr).toContain('the NFS guest did not boot');
  });

  test('it does not outlive a runner that gets kill -9', async () => {
    const { runner, qemu } = await startLongRun(existsSync);
    runner.kill('SIGKILL');
    await vi.waitFor(() => expect(isRunning(qemu)).toBe(false), PATIENT);
  });

  test('when it cannot boot, the error ends with what it printed', async () => {
    const cache = tempDir();
    mkdirSync(join(cache, basename(image)));
    for (const file of ['kernel', 'initramfs']) writeFileSync(join(cache, basename(image), file), 'not an image');
    const { exitCode, stderr } = await run('--fs nfs', [], { env: { LOCKRACE_CACHE: cache, LOCKRACE_ACCEL: 'tcg' } });
    expect(exitCode).toBe(3);
    expect(stderr).toMatch(/did not boot: qemu exited with status 1\nThe end of its console:\n {2}\| qemu/);
  });
});
