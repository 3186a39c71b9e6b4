// Stores that the user names by URL.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { distinct, run } from '../../../harness/testing/cli.ts';
import { lacksStores, startStore, testServers } from '../../../harness/testing/stores.ts';
import etcd from '../../etcd.ts';
import postgres from '../../postgres.ts';
import redis from '../../redis.ts';
import redlock from '../../redlock.ts';
import { encode, openGateway } from './etcd-client.ts';
import { askPostgres } from './postgres-client.ts';
import { askRedis } from './redis-client.ts';

const PASSWORD = 'hunter2/@ x';

function race(lock: string, url: string) {
  const args = `--locks ${lock} --exp race,store-failover --procs 2 --trials 2 --lease 5s`;
  return run(args, ['--lock-option', `${lock}-url=${url}`]);
}

function withAccount(url: string, username: string, password = PASSWORD): string {
  return Object.assign(new URL(url), { username, password: encodeURIComponent(password) }).href;
}

async function expectCleanRun(lock: string, urls: string[]): Promise<void> {
  const { trials, out, stdout, stderr } = await race(lock, urls.join());
  expect(
    distinct(
      trials.filter((row) => row.experiment === 'race'),
      'verdict',
    ),
    stderr,
  ).toEqual(['ok']);
  // A user's servers are never killed.
  expect(
    distinct(
      trials.filter((row) => row.experiment !== 'race'),
      'verdict',
    ),
  ).toEqual(['unsupported']);
  const files = readdirSync(out, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const saved = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'));
  const everything = [stdout, stderr, ...saved].join();
  expect(everything).toContain('://***@127.0.0.1');
  for (const url of urls) expect(everything).not.toContain(new URL(url).password.slice(0, 7));
}

async function expectRefusal(lock: string, url: string, cause: RegExp): Promise<void> {
  const { exitCode, stderr, trials } = await race(lock, url);
  expect([exitCode, trials, stderr.split('\n')]).toEqual([2, [], [expect.stringMatching(cause)]]);
  expect(stderr).not.toContain('hunter2');
}

test.each([
  ['redis', 'al:hunter2@HERE', /needs a URL that starts with redis:/],
  // An unescaped slash makes the account look like a host and a port.
  ['redis', 'redis://HERE/hunter2@HERE', /percent-encoded/],
  ['redis', 'redis://:hunter2%@HERE', /percent-encoded/],
  ['redis', '', /needs a URL/],
  ['redis', 'redis://HERE,redis://HERE', /takes one URL/],
  ['redlock', 'redis://HERE/0,redis://HERE/1,redis://HERE/2', /three or more different/],
  ['postgres', 'redis://:hunter2@HERE', /starts with postgres:/],
  ['redis', 'redis://al:hunter2@HERE', /ECONNREFUSED/],
  ['postgres', 'postgres://al:hunter2@HERE', /ECONNREFUSED/],
  ['etcd', 'http://al:hunter2@HERE', /ECONNREFUSED/],
])('%s refuses "%s" in one line', async (lock, url, cause) => {
  await expectRefusal(lock, url.replaceAll('HERE', `127.0.0.1:${await testServers().freePort()}`), cause);
});

describe.skipIf(lacksStores())('with an account that is allowed little', () => {
  test('redis keeps to its own keys', async () => {
    const [url] = await startStore(redis);
    await askRedis(url, 'SET', 'theirs', '1');
    await askRedis(url, 'ACL', 'SETUSER', 'al', 'on', `>${PASSWORD}`, '~lockrace/*', '+@all', '-@dangerous');
    await expectCleanRun('redis', [withAccount(url, 'al')]);
    expect(await askRedis(url, 'KEYS', '*')).toEqual(['theirs']);
    await expectRefusal('redis', withAccount(url, 'al', 'hunter2'), /WRONGPASS/);
  });

  test('redlock hides the password of each server', async () => {
    await expectCleanRun('redlock', await startStore(redlock));
  });

  test('postgres drops its table, and races under any default isolation', async () => {
    const [url] = await startStore(postgres);
    await askPostgres(url, `CREATE USER al PASSWORD '${PASSWORD}'`);
    await expectRefusal('postgres', withAccount(url, 'al', 'hunter2'), /password authentication failed/);
    await askPostgres(url, 'CREATE SCHEMA al AUTHORIZATION al');
    await askPostgres(url, "ALTER USER al SET default_transaction_isolation = 'serializable'");
    await expectCleanRun('postgres', [withAccount(url, 'al')]);
    expect(await askPostgres(url, "SELECT tablename FROM pg_tables WHERE tableowner = 'al'")).toEqual([]);
  });

  test('etcd logs in, and keeps to its own prefix', async () => {
    const urls = await startStore(etcd);
    const admin = await openGateway(urls, 'any');
    const perm = { permType: 'READWRITE', key: encode('lockrace/'), range_end: encode('lockrace0') };
    for (const name of ['root', 'al']) {
      await admin.call('auth/user/add', { name, password: PASSWORD });
      await admin.call('auth/role/add', { name });
      await admin.call('auth/user/grant', { user: name, role: name });
    }
    await admin.call('auth/role/grant', { name: 'al', perm });
    await admin.call('auth/enable', {});
    await expectCleanRun(
      'etcd',
      urls.map((url) => withAccount(url, 'al')),
    );
    await expectRefusal('etcd', withAccount(urls[0], 'al', 'hunter2'), /authentication failed/);
  });
});
