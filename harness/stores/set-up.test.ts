import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { Site } from '../hosts/host.ts';
import { findOutOfReach, type ReadyLock } from '../run/lock-under-test.ts';
import { lockrace, run, without, writeLock, writeTemp } from '../testing/cli.ts';
import { sharedTempDir } from '../testing/stores.ts';

const RACE = '--exp race --procs 2 --trials 1 --lease 5s';

test("a user's lock is set up once, and each contender connects before it tries", async () => {
  const log = writeTemp('log', '');
  const lock = writeLock(
    `async setUp() { note('up'); return { options: { word: 'hi' }, version: '9', close: async () => note('down') }; },
    async connect({ options }) { note(options.word); },
    async tryAcquire({ path }) { note('try'); return excl(path); }`,
    `const note = (word) => fs.appendFileSync('${log}', word + ' ');`,
  );
  const { trials, manifest } = await run(`${RACE} --locks ${lock}`);
  expect(trials).toMatchObject([{ verdict: 'ok' }]);
  expect(readFileSync(log, 'utf8')).toBe('up hi hi try try down ');
  expect(manifest().locks).toEqual([expect.objectContaining({ version: '9', options: {} })]);
});

test('a server that fails to start is named with its last words', async () => {
  const lock = writeLock(`async tryAcquire() {}, setUp: (context) =>
    context.launch('sh', ['-c', 'echo no room >&2'], { dir: context.makeDir(), ready: /never/ }).started`);
  const { exitCode, stderr } = await run(`${RACE} --locks ${lock}`);
  expect([exitCode, stderr]).toEqual([3, 'lockrace: sh failed: no room']);
});

test('a missing server is unsupported, with the command that installs it', async () => {
  const { exitCode, trials } = await run(`${RACE} --locks redis,etcd,zookeeper,http`, [], {
    env: { PATH: sharedTempDir() },
  });
  expect(exitCode).toBe(0);
  expect(trials).toMatchObject([
    { verdict: 'unsupported', detail: expect.stringContaining('apt-get install redis-server') },
    { verdict: 'unsupported', detail: expect.stringContaining('apt-get install etcd-server') },
    { verdict: 'unsupported', detail: expect.stringContaining('apt-get install zookeeper') },
    { verdict: 'unsupported', detail: expect.stringContaining('apt-get install etcd-server') },
  ]);
});

test('without the clients, their locks are listed and unsupported', async () => {
  const options = without('pg', 'ioredis', 'node-zookeeper-client');
  expect(await lockrace('list', options)).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('redlock') });
  expect((await run(`${RACE} --locks redis,postgres,zookeeper`, [], options)).trials).toMatchObject([
    { verdict: 'unsupported', detail: expect.stringContaining('npm install ioredis') },
    { verdict: 'unsupported', detail: expect.stringContaining('npm install pg') },
    { verdict: 'unsupported', detail: expect.stringContaining('npm install node-zookeeper-client') },
  ]);
});

test('a server on loopback is out of reach of another kernel, and only of that', () => {
  const reach = (onLoopback: boolean, shared: boolean) =>
    findOutOfReach({ service: { onLoopback } } as ReadyLock, { hosts: [{ name: 'b', clock: { shared } }] } as Site);
  expect([reach(true, false), reach(true, true), reach(false, false)]).toEqual([
    expect.stringContaining('the host b cannot reach'),
    undefined,
    undefined,
  ]);
});
