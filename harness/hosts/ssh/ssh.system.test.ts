import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, connect, createServer } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { distinct, lockrace, run, tempDir, writeLock, writeTemp } from '../../testing/cli.ts';
import { lacksSshd, startServers } from '../../testing/sshd.ts';
import { hashMachineId } from '../machine.ts';

const PATIENT = { timeout: 120_000, interval: 50 };

describe.skipIf(lacksSshd())('over ssh', () => {
  let sshd: Awaited<ReturnType<typeof startServers>>;
  beforeAll(async () => {
    sshd = await startServers({
      a: { machineId: 'a'.repeat(32) },
      ahead: { machineId: 'b'.repeat(32), aheadSeconds: 3600 },
      twin: { machineId: 'a'.repeat(32) },
      apart: { unshared: true },
    });
    return sshd.stop;
  });

  // However a run ended, no process, worker file or scratch folder is left on any host.
  afterEach(async () => {
    const left = () => Object.values(sshd.servers).flatMap(({ logins, temp }) => [...logins(), ...readdirSync(temp)]);
    await vi.waitFor(() => expect([...left(), ...readdirSync(sshd.shared)]).toEqual([]), PATIENT);
  });

  /** A way to the server `a` that the test can cut. */
  async function startRelay() {
    const sockets = [];
    const server = createServer((near) => {
      const far = connect(sshd.servers.a.port, '127.0.0.1');
      for (const socket of [near, far]) sockets.push(socket.setNoDelay().on('error', () => {}));
      near.pipe(far).pipe(near);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const close = () => {
      for (const socket of sockets) socket.destroy();
    };
    const silence = () => {
      for (const socket of sockets) socket.unpipe().pause();
    };
    onTestFinished(() => void server.close());
    return { host: `relay:${(server.address() as AddressInfo).port}`, close, silence };
  }

  /** A correct lock whose winner says so, and then stops itself. */
  function writeStoppingLock() {
    const sign = join(tempDir(), 'sign');
    const stop = `fs.writeFileSync(${JSON.stringify(sign)}, ''); process.kill(process.pid, 'SIGSTOP');`;
    const lock = writeLock(
      `async tryAcquire({ path }) { const hold = excl(path); if (hold) { ${stop} } return hold; }`,
    );
    return { lock, stopped: () => vi.waitFor(() => expect(existsSync(sign)).toBe(true), PATIENT) };
  }

  test('with clocks an hour apart, a correct lock passes from host to host and back, and is not accused', async () => {
    const handOver = writeTemp(
      'hand-over.mjs',
      `export default { name: 'hand-over', async run(trial) {
        const { hosts } = trial.setting.site;
        for (const host of [hosts[0], hosts[1], hosts[0]]) {
          const leader = await trial.startOne({ host });
          await trial.lead(leader);
          await trial.sleep(20);
          await trial.terminate(leader, { startsGap: false });
        }
      } }`,
    );
    const args = `--exp ${handOver} --locks o-excl,mkdir,flock --trials 2 --procs 2`;
    const { exitCode, trials, manifest, history } = await run(args, sshd.flags(`${userInfo().username}@a,ahead`));
    expect([exitCode, trials.length, distinct(trials, 'verdict')]).toEqual([0, 6, ['ok']]);
    expect(manifest().filesystems).toMatchObject([{ fs: 'ssh', simulated: ['some of the hosts run on one kernel'] }]);
    for (const { events } of trials.map(history)) {
      const turns = events.filter(({ type }) => type === 'acquired' || type === 'releasing');
      expect(turns.sort((a, b) => a.t - b.t).map(({ who }) => who)).toEqual([0, 0, 1, 1, 2, 2]);
      for (const { t, since = t } of events) {
        expect(Math.abs(t)).toBeLessThan(600_000);
        expect(since).toBeLessThanOrEqual(t);
      }
    }
  });

  test('with clocks an hour apart, two hosts that both look before either creates are seen to overlap', async () => {
    const lock = writeLock(`async tryAcquire({ dir, path, id }) {
      if (fs.existsSync(path)) return null;
      fs.writeFileSync(dir + '/looked-' + id, '');
      while (fs.readdirSync(dir).length < 2) await new Promise((done) => setTimeout(done, 5));
      fs.writeFileSync(path, '');
      return { release() {} };
    }`);
    const { trials } = await run(`--exp race --locks ${lock} --trials 3 --procs 2`, sshd.flags('a,ahead'));
    expect(trials.map(({ verdict }) => verdict)).toEqual(Array(3).fill('multi-leader'));
  });

  test('faults reach the remote worker itself', async () => {
    const args = '--exp kill,term,pause,mid-acquire --locks flock --trials 2 --procs 4';
    const { trials } = await run(args, sshd.flags('ahead,a'));
    expect(distinct(trials, 'experiment')).toHaveLength(4);
    expect([distinct(trials, 'verdict'), distinct(trials, 'fault_fired')]).toEqual([['ok'], ['true']]);
  });

  test('a module travels with its imports, and odd paths stay paths', async () => {
    const project = tempDir();
    mkdirSync(join(project, 'node_modules/take'), { recursive: true });
    const take =
      "const fs = require('fs'); module.exports = (path) => { try { fs.mkdirSync(path); return true } catch { return false } }";
    writeFileSync(join(project, 'node_modules/take/index.js'), take);
    const source = `import take from 'take'; await null;
      export default { name: 'mine', async tryAcquire({ path }) {
        if (!import.meta.url.includes('lockrace-worker-')) throw new Error('not shipped');
        return take(path) ? { release() {} } : null;
      } };`;
    writeFileSync(join(project, 'lock.mjs'), source);
    const dir = join(project, `it's $(touch x); "odd" -é`);
    mkdirSync(dir);
    const node = join(project, 'my $HOME; node');
    writeFileSync(node, `#!/bin/sh\necho a login banner\nexec '${process.execPath}' "$@"\n`, { mode: 0o755 });
    const flags = [...sshd.flags('a,twin', dir), '--ssh-node', node];
    const { trials } = await run(`--exp race --locks ${project}/lock.mjs --trials 2 --procs 2`, flags);
    expect([distinct(trials, 'verdict'), readdirSync(dir)]).toEqual([['ok'], []]);
  });

  test('what is wrong with a host is said in one line, before any folder is made', async () => {
    const old = writeTemp(
      'node',
      `#!/bin/sh\nexec '${process.execPath}' -e 'Object.defineProperty(process.versions, "node", { value: "18.0.0" });'"$2"\n`,
    );
    chmodSync(old, 0o755);
    const cases: [string[], RegExp][] = [
      [sshd.flags('a,closed'), /cannot reach closed: .*Connection refused/],
      [sshd.flags('no-such-user@a'), /cannot reach no-such-user@a: .*Permission denied/],
      [[...sshd.flags('a'), '--ssh-node', '/no/node'], /a has no Node/],
      [[...sshd.flags('a'), '--ssh-node', old], /a has too old a Node/],
      [sshd.flags('a,apart'), /a and apart do not see the same folder/],
      [sshd.flags('a', '/no/folder'), /cannot use --dir \/no\/folder on a: no such file/],
    ];
    for (const [flags, message] of cases) {
      const { exitCode, stderr, out } = await run('--exp race --locks o-excl', flags);
      expect(stderr).toMatch(message);
      expect([exitCode, stderr.split('\n').length, existsSync(out)]).toEqual([2, 1, false]);
    }
  });

  test.each(['close', 'silence'])('a connection that drops (%s) is inconclusive, and stops the run', async (how) => {
    const relay = await startRelay();
    const { lock, stopped } = writeStoppingLock();
    const running = run(`--exp race --locks ${lock} --trials 5 --procs 2`, sshd.flags(relay.host));
    await stopped();
    relay[how]();
    const { exitCode, stderr, trials } = await running;
    relay.close();
    expect(trials).toMatchObject([
      { verdict: 'inconclusive', detail: expect.stringContaining('lost contact with relay') },
    ]);
    expect([exitCode, stderr]).toEqual([3, expect.stringContaining('lost contact with relay')]);
  });

  test('a host that drops out leaves the lock files to the others', async () => {
    const relay = await startRelay();
    const [waiting, go, found] = ['waiting', 'go', 'found'].map((name) => join(tempDir(), name));
    const lock = writeLock(`async tryAcquire({ path, id }) {
      if (id.startsWith('c0')) return null;
      fs.writeFileSync(path + '.mine', '');
      fs.writeFileSync(${JSON.stringify(waiting)}, '');
      while (!fs.existsSync(${JSON.stringify(go)})) await new Promise((done) => setTimeout(done, 20));
      fs.writeFileSync(${JSON.stringify(found)}, String(fs.existsSync(path + '.mine')));
      return excl(path);
    }`);
    const running = run(
      `--exp race --locks ${lock} --trials 1 --procs 2 --wedge-after 2m`,
      sshd.flags(`${relay.host},twin`),
    );
    await vi.waitFor(() => expect(existsSync(waiting)).toBe(true), PATIENT);
    relay.close();
    await vi.waitFor(() => expect(sshd.servers.a.logins()).toEqual([]), PATIENT);
    writeFileSync(go, '');
    expect((await running).trials).toMatchObject([{ verdict: 'inconclusive' }]);
    expect(readFileSync(found, 'utf8')).toBe('true');
  });

  test.each(['SIGINT', 'SIGKILL'] as const)(
    '%s of the runner leaves nothing, not even a stopped worker',
    async (signal) => {
      const { lock, stopped } = writeStoppingLock();
      const runner = lockrace([
        '--exp',
        'race',
        '--locks',
        lock,
        '--procs',
        '2',
        '--out',
        tempDir(),
        ...sshd.flags('a,ahead'),
      ]);
      await stopped();
      expect(sshd.servers.a.logins()).not.toEqual([]);
      runner.kill(signal);
      expect(await runner).toMatchObject(signal === 'SIGINT' ? { exitCode: 130 } : { signal });
    },
  );

  test('doctor finds a shared machine id and a clock that is off, and only where they are', async () => {
    const { stdout, exitCode } = await lockrace(['doctor', ...sshd.flags('a,ahead,twin')]);
    expect(stdout).toContain(`Warning: a and twin share the machine id whose hash is ${hashMachineId('a'.repeat(32))}`);
    expect(stdout).not.toMatch(/a{32}|b{32}/);
    expect(stdout).toMatch(RegExp(`ahead +hashed machine id ${hashMachineId('b'.repeat(32))}, clock 60 min ahead`));
    expect(stdout).toMatch(/flock +works, and excludes across hosts/);
    expect(stdout).toMatch(/a new file, by stat +seen at once/);
    expect([exitCode, String(stdout).match(/share the machine id|stale/g).length]).toEqual([0, 1]);
  });
});
