// Each test boots a real guest.
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { readProc } from '../../support/process-tree.ts';
import { distinct, isRunning, lockrace, readCsv, run, tempDir, writeLock } from '../../testing/cli.ts';
import { explore } from '../../testing/exploring.ts';
import { lacksGuest } from '../../testing/requires.ts';
import { ensureImage } from './image.ts';

const PATIENT = { timeout: 280_000, interval: 200 };
const QUIETLY = { notify() {}, signal: new AbortController().signal };

function verdicts(trials, lock, experiment = 'race') {
  return distinct(
    trials.filter((row) => row.lock === lock && row.experiment === experiment),
    'verdict',
  );
}

function childrenOf(pid) {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);
}

/** Starts a run that would go on for long, and returns once `isReady` holds and a guest's process is there. */
async function startLongRun(accelerator, isReady, env = {}) {
  const out = join(tempDir(), 'run');
  const args = '--fs nfs --hosts 1 --exp race --locks o-excl --procs 2 --trials 1000 --out';
  const runner = lockrace([...args.split(' '), out], { env: { LOCKRACE_ACCEL: accelerator, ...env } });
  const guest = await vi.waitFor(() => {
    expect(isReady(out)).toBe(true);
    const pid = childrenOf(runner.pid).find((child) =>
      /^(qemu|kernel)/.test(readFileSync(`/proc/${child}/comm`, 'utf8')),
    );
    expect(pid).toBeDefined();
    return pid;
  }, PATIENT);
  return { runner, guest, out };
}

const hasTrials = (out) => readCsv(out, 'trials.csv').length > 0;

describe.skipIf(lacksGuest())('the NFS guest', () => {
  let image: string;
  beforeAll(async () => {
    image = await ensureImage(QUIETLY);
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

  test('a command runs there, and is traced there', async () => {
    const race = await run('--fs nfs --exp race --trials 1 --procs 2 --locks', ['exec:flock -n {lock} {hold}']);
    expect(distinct(race.trials, 'verdict'), race.stderr).toEqual(['ok']);
    const flags = {
      locks: 'exec:sh -c ": >$LOCKRACE_LOCK; $LOCKRACE_HOLD"',
      fs: 'guest-disk',
      procs: '2',
      crashes: '0',
      from: 'free',
    };
    expect((await explore(flags, 'multi-leader')).find('multi-leader').row.held_by).toBe('tracer');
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

  test.each([
    ['uml', 'User-Mode Linux'],
    ['tcg', 'qemu'],
  ])('when it dies under %s, the finished trials are kept and no lock is blamed', async (accelerator, name) => {
    const { runner, guest, out } = await startLongRun(accelerator, hasTrials);
    process.kill(guest, 'SIGKILL');
    const { exitCode, stderr } = await runner;
    expect(exitCode).toBe(3);
    expect(stderr).toMatch(new RegExp(`the NFS guest failed: ${name} died of SIGKILL\\n.*console`));
    expect(distinct(readCsv(out, 'trials.csv'), 'verdict')).toEqual(['ok']);
    expect(JSON.parse(readFileSync(join(out, 'manifest.json'), 'utf8'))).toMatchObject({
      status: 'partial',
      filesystems: [{ accelerator }],
    });
    if (accelerator === 'tcg') return;

    const total = readCsv(out, 'trials.csv').length + 2;
    expect((await lockrace(`resume ${out} --trials ${total}`)).exitCode).toBe(0);
    expect(readCsv(out, 'trials.csv').map(({ trial }) => Number(trial))).toEqual(
      Array.from({ length: total }, (_, n) => n + 1),
    );
  });

  test('when it hangs, it is given up and killed, with a remedy', async () => {
    const { runner, guest } = await startLongRun('tcg', existsSync, { LOCKRACE_GUEST_TIMEOUT: '3s' });
    process.kill(guest, 'SIGSTOP');
    const { exitCode, stderr } = await runner;
    expect([exitCode, isRunning(guest)]).toEqual([3, false]);
    expect(stderr).toMatch(/the NFS guest did not boot.*LOCKRACE_GUEST_TIMEOUT=10m/s);
  });

  test.each([
    ['uml', hasTrials],
    ['tcg', existsSync],
  ])('under %s it does not outlive a runner that gets kill -9', async (accelerator, isReady) => {
    const { runner, guest } = await startLongRun(accelerator, isReady);
    const family = [guest, ...childrenOf(guest)];
    runner.kill('SIGKILL');
    await vi.waitFor(() => expect(family.filter(isRunning)).toEqual([]), PATIENT);
  });

  test('User-Mode Linux and its programs share one core', async () => {
    const { runner, guest } = await startLongRun('uml', hasTrials);
    const lists = [guest, ...childrenOf(guest)].flatMap(
      (pid) => /^Cpus_allowed_list:\s*(.*)/m.exec(readProc(pid, 'status'))?.[1] ?? [],
    );
    runner.kill('SIGINT');
    await runner;
    expect([...new Set(lists)]).toEqual([expect.stringMatching(/^\d+$/)]);
  });

  test('where User-Mode Linux cannot run, it says so and is emulated', async () => {
    const cache = tempDir();
    cpSync(image, join(cache, basename(image)), { recursive: true });
    const uml = basename(await ensureImage(QUIETLY, 'uml'));
    mkdirSync(join(cache, uml));
    for (const file of ['kernel', 'initramfs'])
      writeFileSync(join(cache, uml, file), '#!/bin/sh\necho no ptrace; exit 1', { mode: 0o755 });
    const { stderr } = await lockrace('guest', { env: { LOCKRACE_CACHE: cache } });
    expect(stderr).toMatch(/cannot run as User-Mode Linux: .*no ptrace\n.*emulated|under KVM/);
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
