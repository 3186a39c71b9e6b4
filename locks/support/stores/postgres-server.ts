// The server of `postgres`, the user's or a throwaway one, and a table in it that is this run's alone.
import { randomBytes, randomUUID } from 'node:crypto';
import { chownSync, existsSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Service, SetUpContext } from '../contract.ts';
import { succeeds, unsupported } from '../errors.ts';
import { askPostgres, loadPostgresClient } from './postgres-client.ts';
import { findProgram, readUrl, serviceAt } from './set-up.ts';

/** Debian keeps the server's programs off the PATH. */
const DEBIAN_VERSIONS = '/usr/lib/postgresql';
/** PostgreSQL refuses to run as root. */
const NOBODY = { uid: 65534, gid: 65534 };

function findPrograms(): string {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : [];
  const newestFirst = versions.sort((a, b) => Number(b) - Number(a)).map((one) => join(DEBIAN_VERSIONS, one, 'bin'));
  return dirname(realpathSync(findProgram('postgres', 'postgresql', newestFirst)));
}

async function startServer(context: SetUpContext): Promise<string> {
  const programs = findPrograms();
  const [dir, port, password] = [context.makeDir(), await context.freePort(), randomUUID()];
  writeFileSync(join(dir, 'password'), password);
  const user = process.getuid?.() === 0 ? NOBODY : undefined;
  for (const path of user ? [dir, join(dir, 'password')] : []) {
    if (!succeeds(() => chownSync(path, NOBODY.uid, NOBODY.gid), 'EINVAL', 'EPERM')) {
      throw unsupported('PostgreSQL does not run as root, and here root cannot become another user');
    }
  }
  const creation = ['-D', 'data', '-U', 'lockrace', '--pwfile=password', '--auth=md5', '--no-sync', '-E', 'UTF8'];
  await context.launch(join(programs, 'initdb'), creation, { dir, user }).started;

  const settings = [
    'listen_addresses=127.0.0.1',
    `port=${port}`,
    'unix_socket_directories=',
    `max_connections=${2 * context.procs + 150}`,
    'fsync=off',
    'shared_buffers=16MB',
    // In its folder, so that nothing is left in /dev/shm after kill -9.
    'dynamic_shared_memory_type=mmap',
  ];
  const args = ['-D', 'data', ...settings.flatMap((setting) => ['-c', setting])];
  const ready = /ready to accept connections/;
  await context.launch(join(programs, 'postgres'), args, { dir, user, ready, stopWith: 'SIGQUIT' }).started;
  return `postgres://lockrace:${password}@127.0.0.1:${port}/postgres?sslmode=disable`;
}

export async function setUpPostgres(context: SetUpContext): Promise<Service> {
  const given = readUrl(context, 'postgres-url', ['postgres', 'postgresql']);
  await loadPostgresClient();
  const url = given ?? (await startServer(context));
  const [settings] = await askPostgres(url, 'SHOW server_version');
  const service = serviceAt([url], String(settings?.server_version).replace(/ .*/, ''));

  const table = `lockrace_${randomBytes(6).toString('hex')}`;
  const columns = 'key text PRIMARY KEY, expires_at timestamptz NOT NULL, token bigint NOT NULL';
  await askPostgres(url, `CREATE TABLE ${table} (${columns})`);
  return {
    ...service,
    options: { ...service.options, 'store-table': table },
    close: async (): Promise<void> => void (given && (await askPostgres(url, `DROP TABLE ${table}`))),
  };
}
