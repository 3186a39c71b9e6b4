import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadModule } from '../../run/pool.ts';
import { Worker } from '../../run/worker.ts';
import { now } from '../../support/clock.ts';
import { compiled } from '../../support/package.ts';
import { isRunning, tempDir, writeLock } from '../../testing/cli.ts';
import { AGENT_FILE, Agent } from './agent.ts';
import { CausalClock } from './causal-clock.ts';
import { Link } from './link.ts';

const PATIENT = { timeout: 60_000 };

async function connect({ silenceMs = 60_000, wrapper = [] } = {}) {
  const script = 'printf "a login banner"; exec "$0" "$1"';
  const child = spawn('sh', ['-c', script, process.execPath, compiled(AGENT_FILE)]);
  const link = new Link({ name: 'the box', input: child.stdout, output: child.stdin, tickMs: 20, silenceMs });
  onTestFinished(() => {
    link.drop('the test is over');
    child.kill('SIGCONT');
  });
  const agent = new Agent(link, await link.ready, 60_000);
  const dir = tempDir();
  const workerPath = compiled('harness/worker/main.cjs');
  const { identity } = agent.facts;
  const host = agent.host({
    name: 'box',
    identity,
    workerPath,
    wrapper,
    dirPath: () => dir,
    modulePath: (path) => path,
  });
  return { child, link, agent, host, dir };
}

/** A worker in a trial. Its lock's version is its pid, and its description is $MARK. */
async function startWorker(host) {
  const module = writeLock(
    'version: String(process.pid), description: process.env.MARK, tryAcquire: async (c) => excl(c.path)',
  );
  const worker = new Worker(host);
  const { version, description } = await loadModule(worker, module, 60_000);
  const reports = [];
  worker.listener = { onMessage: (report) => reports.push(report), onExit() {} };
  const times = { leaseMs: 300, renewMs: 100, watchMs: 100 };
  worker.join({ module, ...times, host: host.identity, options: {} }, host.dirPath(), 'a');
  return { worker, reports, pid: Number(version), mark: description };
}

test('a worker runs under its host’s wrapper, is held at its gate, let go and killed', async () => {
  const { host } = await connect({ wrapper: ['env', 'MARK=wrapped'] });
  const { worker, reports, mark } = await startWorker(host);
  expect(mark).toBe('wrapped');
  await worker.tasks.holdCalls();
  worker.process.openGate(JSON.stringify({ do: 'run', thenStop: true }));
  const attempt = worker.call('attempt', {});
  await vi.waitFor(() => expect(reports.map(({ type }) => type)).toContain('held'), PATIENT);
  const opened = now();
  worker.process.openGate(JSON.stringify({ do: 'resume' }));
  await attempt;
  const acquired = reports.find(({ type }) => type === 'acquired');
  // The agent is on this kernel, so the true time of a reading is known.
  expect(host.clock.earliest(acquired.t)).toBeGreaterThanOrEqual(opened);
  expect(host.clock.earliest(acquired.t)).toBeLessThanOrEqual(acquired.t);
  expect(host.clock.earliest(acquired.since)).toBeLessThanOrEqual(acquired.since);
  worker.process.signal('SIGKILL');
  expect(await worker.exited).toEqual({ signal: 'SIGKILL' });
});

test('when the stream ends, a stopped worker and a temporary folder go, and the exit is lost', async () => {
  const { child, agent, host } = await connect();
  const { worker, pid } = await startWorker(host);
  worker.process.signal('SIGSTOP');
  const dir = await agent.makeTemp();
  child.stdin.end();
  expect(await worker.exited).toEqual({ lost: 'lost contact with the box: the connection closed' });
  expect([isRunning(pid), existsSync(dir)]).toEqual([false, false]);
  await expect(host.launch({ onLine() {} }).exited).rejects.toThrow('lost contact with the box');
});

test('an agent that falls silent is given up', async () => {
  const { child, link } = await connect({ silenceMs: 3000 });
  child.kill('SIGSTOP');
  expect((await link.ended).message).toBe('lost contact with the box: no answer for 3 s');
});

test('an agent that hears nothing cleans up by itself', async () => {
  const { child, agent, host } = await connect();
  const { pid } = await startWorker(host);
  await agent.expectTicks(1000);
  child.stdin.cork();
  await once(child, 'exit');
  expect(isRunning(pid)).toBe(false);
});

test('commands and folders: results, failures, and one that hangs holds up no other', async () => {
  const { agent, host, dir } = await connect();
  const hung = expect(agent.run(['sleep', '1000'], 300)).rejects.toThrow('sleep 1000 took over 300 ms on the box');
  const paths = ['a', 'b', 'c', 'd e', '$(f)'].map((name) => join(dir, name));
  await Promise.all(paths.map((path) => agent.makeDir(path)));
  await expect(agent.makeDir(paths[0])).rejects.toMatchObject({ code: 'EEXIST' });
  await agent.writeFile(join(dir, 'a/b/c'), Buffer.from([0, 255]));
  expect([...readFileSync(join(dir, 'a/b/c'))]).toEqual([0, 255]);
  await agent.remove(paths.slice(0, 2));
  expect(paths.map(existsSync)).toEqual([false, false, true, true, true]);
  expect(await agent.run(['sh', '-c', 'echo a; echo b >&2; exit 3'])).toEqual({
    code: 3,
    stdout: 'a\n',
    stderr: 'b\n',
  });
  await expect(agent.run([join(dir, 'none')])).rejects.toMatchObject({ code: 'ENOENT' });
  await expect(host.launch({ wrapper: [join(dir, 'none')], onLine() {} }).exited).rejects.toThrow(
    'cannot start a worker',
  );
  await hung;
});

test('no offset, rate, coarseness or delay places a reading after the moment it was taken', () => {
  const delays = fc.array(fc.tuple(fc.nat(50), fc.nat(200)), { minLength: 1 });
  const rates = fc.double({ min: 0.01, max: 100, noNaN: true });
  fc.assert(
    fc.property(delays, fc.integer(), rates, fc.integer({ min: 1, max: 20 }), (ticks, offset, rate, grain) => {
      const read = (time) => Math.floor((time * rate + offset) / grain) * grain;
      const clock = new CausalClock();
      let [sent, arrived] = [0, 0];
      for (const [gap, delay] of ticks) {
        sent += gap;
        arrived = Math.max(arrived, sent + delay);
        clock.learn(sent, read(arrived), arrived + delay);
      }
      for (let time = 0; time < arrived + 50; time++) if (clock.earliest(read(time)) > time) return false;
      return clock.earliest(read(arrived) + 1) === sent;
    }),
  );
});
