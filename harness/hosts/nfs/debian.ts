// Unpacks Debian's packages into a folder. apt gets a state of its own, so it needs no root and installs nothing.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { execa, execaSync } from 'execa';
import pMap from 'p-map';

export const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';
export const SUITE = 'bookworm';

/** Of the dependencies, only these are wanted: the rest serve installation scripts, which never run. */
const RUNTIME = /^(lib(?!python|perl|pam)|zlib|linux-image-)/;

/** Debian's releases, under which its archive serves every other release too. */
const RELEASES = '(?:bullseye|bookworm|trixie|forky|duke|sid|(?:old)*stable|testing|unstable)';

export interface Mirror {
  archive: string;
  security: string;
}

/** Where this machine gets Debian's packages, unless the user names a mirror. Undefined if it gets none. */
export function findMirror(): Mirror | undefined {
  const named = process.env.LOCKRACE_DEBIAN_MIRROR;
  if (named) return { archive: `${named}/debian`, security: `${named}/debian-security` };
  const query = ['indextargets', '--no-release-info', '--format', '$(RELEASE) $(COMPONENT) $(REPO_URI)'];
  const { stdout = '' } = execaSync('apt-get', query, { reject: false });
  const find = (suffix: string): string | undefined =>
    new RegExp(`^${RELEASES}${suffix} main (?!cdrom:)(\\S+?)/?$`, 'm').exec(stdout)?.[1];
  // Other vendors also name their suites after Debian's releases, but have none for updates.
  const archive = find('-updates') ?? find('');
  return archive ? { archive, security: find('-security') ?? `${archive}-security` } : undefined;
}

/** The machine's own hooks and other sources stay out; its proxy settings carry over. */
async function configureApt(folder: string, { archive, security }: Mirror): Promise<string> {
  for (const part of ['etc/apt/apt.conf.d', 'etc/apt/preferences.d', 'var/lib/apt/lists/partial', 'var/cache/apt']) {
    mkdirSync(join(folder, part), { recursive: true });
  }
  const sources = [`${archive} ${SUITE}`, `${security} ${SUITE}-security`];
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
    // Its usual download user cannot write in a private cache.
    ...(process.getuid?.() === 0 && { 'APT::Sandbox::User': userInfo().username }),
  };
  const { stdout: proxies } = await execa('apt-config', ['dump', 'Acquire::http', 'Acquire::https']);
  const config = join(folder, 'apt.conf');
  writeFileSync(config, [proxies, ...Object.entries(settings).map(([key, value]) => `${key} "${value}";`)].join('\n'));
  return config;
}

/** Returns the folder, inside `work`, that holds the files of `packages` and of their libraries. */
export async function unpackDebian(
  packages: readonly string[],
  mirror: Mirror,
  work: string,
  signal: AbortSignal,
): Promise<string> {
  const [debs, root] = [join(work, 'debs'), join(work, 'root')];
  for (const folder of [debs, root]) mkdirSync(folder);
  const env = { APT_CONFIG: await configureApt(join(work, 'apt'), mirror), LC_ALL: 'C' };
  const run = execa({ cwd: debs, env, cancelSignal: signal });
  await run('apt-get', ['update', '-qq']);
  const { stdout: plan } = await run('apt-get', ['install', '--simulate', ...packages]);
  const names = [...plan.matchAll(/^Inst (\S+)/gm)].map(([, name = '']) => name);
  await run('apt-get', ['download', '-qq', ...names.filter((name) => packages.includes(name) || RUNTIME.test(name))]);
  await pMap(readdirSync(debs), (deb) => run('dpkg-deb', ['--extract', deb, root]), { concurrency: 1 });
  return root;
}
