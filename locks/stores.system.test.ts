import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { eventsOf } from '../harness/history/events.ts';
import { distinct, run } from '../harness/testing/cli.ts';
import { lacksSshd, startServers } from '../harness/testing/sshd.ts';
import { lacksStores, STORES, testServers } from '../harness/testing/stores.ts';
import redlock from './redlock.ts';

const RACE = '--exp race --procs 2 --lease 5s --watch 100ms';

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
      const fenced = !lock.startsWith('red');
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
      expect(distinct(trials, 'lease_ms')).toEqual([['etcd', 'zookeeper', 'http'].includes(lock) ? '2000' : '1000']);
      expect(manifest().locks[0].version).toMatch(/^\d+\.\d+/);
    },
  );

  test('etcd is judged by the lease that it grants', async () => {
    const servers = testServers();
    const [url, peer] = await Promise.all([1, 2].map(async () => `http://127.0.0.1:${await servers.freePort()}`));
    const flags = `--election-timeout 4000 --listen-client-urls ${url} --advertise-client-urls ${url} --listen-peer-urls ${peer}`;
    await servers.launch('etcd', flags.split(' '), { dir: servers.makeDir(), ready: /ready to serve/ }).started;
    const { trials, stderr } = await run(`--locks etcd --exp kill --procs 2 --trials 1 --lock-option etcd-url=${url}`);
    expect(trials).toMatchObject([{ verdict: 'ok', lease_ms: '6000', lease_raised_from_ms: '300' }]);
    expect(stderr).toContain('its store grants 6 s');
  });

  test('Redlock waits for a random time before it tries again, and only then', async () => {
    const { options } = await redlock.setUp(testServers());
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const random = vi.spyOn(Math, 'random').mockReturnValue(0.5);
    onTestFinished(() => random.mockRestore());
    let sentAt = 0;
    const step = (name, call) => {
      if (name === 'SET') sentAt = performance.now();
      return call();
    };
    const [holder, rival] = [1, 2].map(() => ({
      dir: 'trial',
      leaseMs: 60_000,
      watchMs: 2000,
      options,
      signal: stop.signal,
      step,
    }));
    await Promise.all([holder, rival].map(redlock.connect));
    random.mockClear();
    expect([Boolean(await redlock.tryAcquire(holder)), await redlock.tryAcquire(rival)]).toEqual([true, null]);
    expect(random).not.toHaveBeenCalled();
    const began = performance.now();
    await redlock.tryAcquire(rival);
    expect(sentAt - began).toBeGreaterThan(400);
  });

  test('connections are closed, so that workers can be reused', async () => {
    const { trials, history, stderr } = await run(`--locks ${STORES} ${RACE} --trials 8`);
    expect(stderr).not.toContain('MaxListeners');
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
    const { trials } = await run(`--locks ${STORES} ${RACE} --trials 1 --cold`);
    expect(trials.map((row) => row.verdict)).toEqual(Array(6).fill('ok'));
  });
});
