// Real ssh servers on loopback, with keys and configuration of their own.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { entrust, signalGroup } from '../hosts/reaper.ts';
import { isRunning } from './cli.ts';
import { lacks, works } from './requires.ts';

const SSHD = '/usr/sbin/sshd';
const FAKETIME = readdirSync('/usr/lib')
  .map((folder) => `/usr/lib/${folder}/faketime/libfaketimeMT.so.1`)
  .find(existsSync);
/** An ordinary user mounts with the powers of a user namespace, and stays who they are. */
const UNSHARE = ['unshare', ...(process.getuid?.() === 0 ? [] : ['--map-current-user', '--keep-caps']), '--mount'];

export function lacksSshd(): boolean {
  const present =
    existsSync(SSHD) && FAKETIME !== undefined && works(UNSHARE[0], ...UNSHARE.slice(1), '--time', 'true');
  return lacks('openssh-server, libfaketime, and mount and time namespaces', present);
}

export interface ServerSpec {
  /** Moves its monotonic clock and its wall clock ahead. */
  aheadSeconds?: number;
  machineId?: string;
  /** It sees an empty filesystem of its own at `shared`. */
  unshared?: boolean;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** The processes of a server's logins, which inherit its TMPDIR. */
function findLogins(temp: string): number[] {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => {
      try {
        return readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').includes(`TMPDIR=${temp}`) && isRunning(pid);
      } catch {
        return false;
      }
    });
}

async function startServer(root: string, name: string, { aheadSeconds = 0, machineId, unshared }: ServerSpec) {
  const [home, temp] = [join(root, name), join(root, name, 'tmp')];
  mkdirSync(temp, { recursive: true });
  const port = await freePort();
  const clock = `LD_PRELOAD=${FAKETIME} FAKETIME=+${aheadSeconds} FAKETIME_DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1 FAKETIME_DISABLE_SHM=1`;
  const settings = [
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${root}/host-key`,
    `AuthorizedKeysFile ${root}/key.pub`,
    'AuthenticationMethods publickey',
    'StrictModes no',
    'UsePAM no',
    'PermitUserRC no',
    'PidFile none',
    `SetEnv HOME=${home} TMPDIR=${temp} PATH=${dirname(process.execPath)}:/usr/bin:/bin ${aheadSeconds ? clock : ''}`,
  ];
  writeFileSync(join(home, 'sshd_config'), `${settings.join('\n')}\n`);
  writeFileSync(join(home, 'machine-id'), `${machineId}\n`);
  const script = [
    'mount -n -t tmpfs -o mode=755 none /run && mkdir -m 755 /run/sshd',
    ...(machineId ? ['mount -n --bind "$1/machine-id" /etc/machine-id'] : []),
    ...(unshared ? ['mount -n -t tmpfs none "$1/../shared"'] : []),
    `exec ${SSHD} -D -e -f "$1/sshd_config"`,
  ].join(' && ');
  const time = aheadSeconds ? ['--time', '--fork', `--monotonic=${aheadSeconds}`] : [];
  const child = spawn(UNSHARE[0], [...UNSHARE.slice(1), ...time, 'sh', '-c', script, 'sh', home], {
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  child.once('exit', entrust(child.pid));
  await new Promise((listening, failed) => {
    let log = '';
    child.stderr.on('data', (chunk) => {
      log += chunk;
      if (log.includes('Server listening')) listening(undefined);
    });
    child.once('close', () => failed(new Error(`sshd did not start: ${log}`)));
  });
  return { port, temp, logins: () => findLogins(temp), stop: () => signalGroup(child.pid, 'SIGKILL') };
}

/** Each server is known to `flags` by its name. Any other name leads to a closed port of loopback. */
export async function startServers(specs: Record<string, ServerSpec>) {
  const root = mkdtempSync(join(tmpdir(), 'lockrace-test-'));
  const [shared, config] = [join(root, 'shared'), join(root, 'ssh_config')];
  mkdirSync(shared);
  for (const key of ['key', 'host-key'])
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(root, key)]);
  writeFileSync(join(root, 'known_hosts'), `test ${readFileSync(join(root, 'host-key.pub'), 'utf8')}`);
  const servers: Record<string, Awaited<ReturnType<typeof startServer>>> = {};
  for (const [name, spec] of Object.entries(specs)) servers[name] = await startServer(root, name, spec);
  const settings = [
    ...Object.entries(servers).flatMap(([name, { port }]) => [`Host ${name}`, `Port ${port}`]),
    'Host *',
    'HostName 127.0.0.1',
    `Port ${await freePort()}`,
    'HostKeyAlias test',
    `UserKnownHostsFile ${root}/known_hosts`,
    'GlobalKnownHostsFile /dev/null',
    `IdentityFile ${root}/key`,
    'IdentitiesOnly yes',
    'IdentityAgent none',
    'KexAlgorithms curve25519-sha256',
  ];
  writeFileSync(config, `${settings.join('\n')}\n`);
  return {
    servers,
    shared,
    config,
    flags: (hosts: string, dir = shared) => ['--ssh', hosts, '--ssh-config', config, '--dir', dir],
    stop(): void {
      for (const server of Object.values(servers)) server.stop();
      rmSync(root, { recursive: true, force: true });
    },
  };
}
