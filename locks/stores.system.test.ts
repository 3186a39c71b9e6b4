import { describe, expect, onTestFinished, test } from 'vitest';
import { eventsOf } from '../harness/history/events.ts';
import { distinct, run } from '../harness/testing/cli.ts';
import { lacksSshd, startServers } from '../harness/testing/sshd.ts';
import { lacksStores, STORES } from '../harness/testing/stores.ts';

/** A stall can make a fault miss, but nothing else may be found. */
function verdicts(rows: Record<string, string>[]): string[] {
  return distinct(rows, 'verdict').filter((verdict) => verdict !== 'inconclusive');
}

describe.skipIf(lacksStores())('against the real servers', () => {
  test.each(STORES.split(','))(
    '%s keeps exclusion, and only a token keeps a paused holder from damage',
    async (lock) => {
      const { exitCode, trials, history, manifest } = await run(
        `--locks ${lock} --exp race,kill,takeover,pause --procs 3 --trials 4 --lease 1s --wedge-after 15s`,
      );
      expect(exitCode).toBe(0);
      for (const experiment of ['race', 'kill', 'takeover']) {
        expect(verdicts(trials.filter((row) => row.experiment === experiment)), experiment).toEqual(['ok']);
      }
      const fenced = lock === 'postgres' || lock === 'etcd';
      const pauses = trials.filter((row) => row.experiment === 'pause');
      const writesLate = pauses.filter((row) => ['stopped', 'blocked event loop'].includes(row.variant));
      expect(verdicts(writesLate)).toEqual([fenced ? 'ok' : 'damaged']);
      expect(verdicts(pauses.filter((row) => row.variant === 'late release'))).not.toContain('multi-leader');
      if (fenced) expect(verdicts(pauses)).toEqual(['ok']);

      for (const row of trials) {
        const grants = eventsOf(history(row), 'acquired').sort((a, b) => a.t - b.t);
        const tokens = grants.flatMap(({ token }) => token ?? []);
        expect(tokens).toHaveLength(fenced ? grants.length : 0);
        expect(tokens).toEqual([...new Set(tokens)].sort((a, b) => a - b));
      }
      expect(distinct(trials, 'lease_ms')).toEqual([lock === 'etcd' ? '2000' : '1000']);
      expect(manifest().locks[0].version).toMatch(/^\d+\.\d+/);
    },
  );

  test('connections are closed, so that workers can be reused', async () => {
    const { trials, history } = await run(`--locks ${STORES} --exp race --procs 2 --trials 8 --lease 5s`);
    const keptAll = trials.filter((row) => eventsOf(history(row), 'discarded').length === 0);
    expect(distinct(keptAll, 'lock')).toEqual(STORES.split(',').sort());
  });

  test.skipIf(lacksSshd())('throwaway servers are not offered to ssh hosts', async () => {
    const hosts = await startServers({ a: {} });
    onTestFinished(hosts.stop);
    const { exitCode, trials } = await run('--locks redis --exp race --procs 2 --trials 1', hosts.flags('a'));
    expect(trials).toMatchObject([{ verdict: 'unsupported', detail: expect.stringContaining('host a cannot reach') }]);
    expect(exitCode).toBe(0);
  });

  test('with fresh processes too', async () => {
    const { trials } = await run(`--locks ${STORES} --exp race --procs 2 --trials 1 --lease 5s --cold`);
    expect(trials.map((row) => row.verdict)).toEqual(Array(4).fill('ok'));
  });
});
