// Unpacks Debian's packages into a folder. apt gets a state of its own, so it needs no root and installs nothing.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { execa, execaSync } from 'execa';
import pMap from 'p-map';

export const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

/** Of the dependencies, only these are wanted: the rest serve installation scripts, which never run. */
const RUNTIME = /^(lib(?!python|perl|pam)|zlib|linux-image-)/;

/** Debian's releases, under which its archive serves every other release too. */
const RELEASES = '(?:bullseye|bookworm|trixie|forky|duke|sid|(?:old)*stable|testing|unstable)';

export interface Mirror {
  archive: string;
  security: string;
}

export interface Order {
  suite: string;
  /** Each is a name, or `NAME=VERSION`. */
  packages: readonly string[];
  pinned?: boolean;
}

export interface Unpacked {
  /** The folder that holds the files of the packages and of their libraries. */
  root: string;
  /** As `NAME=VERSION`. */
  packages: string[];
}

/** Where this machine gets Debian's packages, unless the user names a mirror. Undefined if it gets none. */
export function findMirror(): Mirror | undefined {
  const named = process.env.LOCKRACE_DEBIAN_MIRROR;
  if (named) {
    const [archive = '', security] = named.trim().split(/\s+/);
    return security ? { archive, security } : { archive: `${archive}/debian`, security: `${archive}/debian-security` };
  }
  const query = ['indextargets', '--no-release-info', '--format', '$(RELEASE) $(COMPONENT) $(REPO_URI)'];
  const { stdout = '' } = execaSync('apt-get', query, { reject: false });
  const find = (suffix: string): string | undefined =>
    new RegExp(`^${RELEASES}${suffix} main (?!cdrom:)(\\S+?)/?$`, 'm').exec(stdout)?.[1];
  // Other vendors also name their suites after Debian's releases, but have none for updates.
  const archive = find('-updates') ?? find('');
  return archive ? { archive, security: find('-security') ?? `${archive}-security` } : undefined;
}

/** The machine's own hooks and other sources stay out; its proxy settings carry over. */
async function configureApt(folder: string, { archive, security }: Mirror, { suite, pinned }: Order): Promise<string> {
  for (const part of ['etc/apt/apt.conf.d', 'etc/apt/preferences.d', 'var/lib/apt/lists/partial', 'var/cache/apt']) {
    mkdirSync(join(folder, part), { recursive: true });
  }
  const sources = [`${archive} ${suite}`, `${security} ${suite}-security`];
  writeFileSync(
    join(folder, 'etc/apt/sources.list'),
    sources.map((source) => `deb [signed-by=${KEYRING}] ${source} main\n`).join(''),
  );
  writeFileSync(join(folder, 'status'), '');
  const settings = {
    Dir: folder,
    'Dir::State::status': join(folder, 'status'),
    'APT::Architecture': 'amd64',
    'APT::Architectures': 'amd64',
    'APT::Install-Recommends': 'false',
    'APT::Update::Error-Mode': 'any',
    'Acquire::Languages': 'none',
    'Acquire::Retries': '2',
    // An old version comes from a snapshot of the archive, whose index is signed but long out of date.
    ...(pinned && { 'Acquire::Check-Valid-Until': 'false' }),
    // Its usual download user cannot write in a private cache.
    ...(process.getuid?.() === 0 && { 'APT::Sandbox::User': userInfo().username }),
  };
  const { stdout: proxies } = await execa('apt-config', ['dump', 'Acquire::http', 'Acquire::https']);
  const config = join(folder, 'apt.conf');
  writeFileSync(config, [proxies, ...Object.entries(settings).map(([key, value]) => `${key} "${value}";`)].join('\n'));
  return config;
}

/** `work` is a new folder to do it in. */
export async function unpackDebian(order: Order, mirror: Mirror, work: string, signal: AbortSignal): Promise<Unpacked> {
  const [debs, root] = [join(work, 'debs'), join(work, 'root')];
  for (const folder of [debs, root]) mkdirSync(folder, { recursive: true });
  const env = { APT_CONFIG: await configureApt(join(work, 'apt'), mirror, order), LC_ALL: 'C' };
  const run = execa({ cwd: debs, env, cancelSignal: signal });
  await run('apt-get', ['update', '-qq']);
  const { stdout: plan } = await run('apt-get', ['install', '--simulate', ...order.packages]);
  const asked = order.packages.map((one) => one.split('=')[0]);
  const packages = [...plan.matchAll(/^Inst (\S+) \((\S+)/gm)]
    .filter(([, name = '']) => asked.includes(name) || RUNTIME.test(name))
    .map(([, name, version]) => `${name}=${version}`);
  await run('apt-get', ['download', '-qq', ...packages]);
  await pMap(readdirSync(debs), (deb) => run('dpkg-deb', ['--extract', deb, root]), { concurrency: 1 });
  return { root, packages };
}
