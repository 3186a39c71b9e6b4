// Verdicts and figures that depend on the guest or on NFS itself. Each test boots a real guest.
import { describe, expect, test } from 'vitest';
import { distinct, run, writeLock, writeTemp } from '../../testing/cli.ts';
import { lacksGuest } from '../../testing/requires.ts';

describe.skipIf(lacksGuest())('in the guest', () => {
  test('filesystems take turns at one lease, and gaps are measured on one clock', async () => {
    const args = '--fs local,guest-disk,nfs-reexport --exp kill --locks mkdir --trials 2 --procs 3';
    const { trials, manifest, history, stderr } = await run(args);
    expect(
      trials.map(({ fs, verdict }) => `${fs} ${verdict}`),
      stderr,
    ).toEqual(Array(2).fill(['local ok', 'guest-disk ok', 'nfs-reexport ok']).flat());
    expect([distinct(trials, 'lease_ms'), distinct(trials, 'watch_ms')].map((values) => values.length)).toEqual([1, 1]);
    for (const row of trials) {
      expect([row.gap_low_ms, row.gap_high_ms, Number(row.gap_ms) > 0]).toEqual([row.gap_ms, row.gap_ms, true]);
      expect(history(row).events.filter(({ by }) => by !== undefined)).toEqual([]);
    }
    const [, disk, nfs] = manifest().filesystems;
    expect(disk).toMatchObject({ fsType: 'ext4', hosts: 1, kernel: nfs.kernel, accelerator: nfs.accelerator });
    expect(nfs.kernelPackage).toMatch(/^(user-mode-linux|linux-image-\S+)=\d/);

    const again = await run('--fs guest-disk --exp race --locks mkdir --trials 1 --procs 2 --guest-kernel', [
      nfs.kernelPackage,
    ]);
    expect(again.manifest().filesystems[0].kernelPackage).toBe(nfs.kernelPackage);
  });

  test("one client's pids are not another's", async () => {
    const lock = writeLock('tryAcquire: async () => ({ release() {}, token: process.pid })');
    const { trials, history } = await run(`--fs nfs --hosts 3 --exp race --locks ${lock} --trials 1 --procs 3`);
    const pids = history(trials[0])
      .events.flatMap(({ token }) => token ?? [])
      .sort((a, b) => a - b);
    expect(Math.min(pids[1] - pids[0], pids[2] - pids[1])).toBeGreaterThan(1000);
  });

  test('mkdir-naive wedges in term if a watcher on its client has the owner file open', async () => {
    const experiment = writeTemp(
      'open-owner.mjs',
      `export default { name: 'open-owner', async run(trial) {
        const [leader, reader, watcher] = await trial.start(3);
        trial.trace(leader);
        await trial.lead(leader);
        await trial.holdAfter(reader, { phase: 'acquire', index: 2 }, () => reader.call('attempt', {}));
        await trial.terminate(leader);
        await reader.discard();
        await trial.watch([watcher]);
        await trial.awaitSuccessor([watcher]);
      } };`,
    );
    const args = `--fs guest-disk,nfs --hosts 1 --exp ${experiment} --locks mkdir-naive --trials 1 --procs 3`;
    const { trials, stderr } = await run(args);
    expect(
      trials.map(({ verdict }) => verdict),
      stderr,
    ).toEqual(['ok', 'wedged']);
    expect(trials[1].detail).toMatch(/in release: rmdir lock, ENOTEMPTY; left behind: lock \(an empty folder\)/);
  });

  test('orders and reports of many kilobytes pass its serial ports', async () => {
    const lock = writeLock(`async tryAcquire({ path, options }) {
      if (options.big !== 'é'.repeat(40000)) throw new Error('garbled');
      return excl(path);
    }`);
    const args = `--fs guest-disk --exp churn --locks ${lock} --trials 1 --procs 3 --lock-option`;
    const { trials, stderr } = await run(args, [`big=${'é'.repeat(40_000)}`]);
    expect(trials, stderr).toMatchObject([{ verdict: 'ok' }]);
  });
});
