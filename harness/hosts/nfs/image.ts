// The guest's kernel and initramfs: built on first use, then cached.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { causeOf, HarnessError, oneLine, UsageError } from '../../support/errors.ts';
import { compiled } from '../../support/package.ts';
import { entrust } from '../reaper.ts';
import { CONTENTS, writeInitramfs, writeKernel } from './contents.ts';
import { findMirror, KEYRING, type Mirror, SUITE, unpackDebian } from './debian.ts';

export const QEMU = 'qemu-system-x86_64';
const IMAGE_VERSION = 1;
const DOCKER_ROUTE =
  'use Docker: docker build -t lockrace . && docker run --rm -v "$PWD/results:/results" lockrace --fs nfs';

export interface Preparation {
  notify(message: string): void;
  signal: AbortSignal;
}

export function guestScript(name: string): string {
  return compiled(`harness/hosts/nfs/guest/${name}.sh`);
}

function cacheFolder(): string {
  const { LOCKRACE_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(LOCKRACE_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'lockrace'));
}

/** Named after its recipe, so that another version of lockrace never boots the wrong one. */
function imageFolder(): string {
  const recipe = createHash('sha256')
    .update(JSON.stringify([SUITE, CONTENTS]))
    .update(readFileSync(guestScript('init')));
  return join(cacheFolder(), `guest-${IMAGE_VERSION}-${recipe.digest('hex').slice(0, 12)}`);
}

function isWhole(folder: string): boolean {
  return ['kernel', 'initramfs'].every((file) => existsSync(join(folder, file)));
}

function isOnPath(program: string): boolean {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, program)));
}

function requireMirror(): Mirror {
  const mirror = findMirror();
  if (mirror) return mirror;
  throw new UsageError(
    `the NFS guest is built from Debian's packages, and apt has no Debian source here: set LOCKRACE_DEBIAN_MIRROR to a URL with debian/ and debian-security/ under it, or ${DOCKER_ROUTE}`,
  );
}

/** Throws a UsageError that says what this machine lacks, and how to get it. */
export function checkPrerequisites(): void {
  if (process.platform !== 'linux' || process.arch !== 'x64') {
    const docker = DOCKER_ROUTE.replace('build', 'build --platform linux/amd64');
    throw new UsageError(`the NFS guest needs Linux on x86-64; ${docker}`);
  }
  const cached = isWhole(imageFolder());
  if (!cached && !['apt-get', 'dpkg-deb'].every(isOnPath)) {
    throw new UsageError(
      `the NFS guest is built with apt-get and dpkg-deb, which are not on the PATH; ${DOCKER_ROUTE}`,
    );
  }
  const missing = [
    ...(isOnPath(QEMU) ? [] : [{ what: QEMU, from: 'qemu-system-x86' }]),
    ...(cached || existsSync(KEYRING) ? [] : [{ what: "Debian's signing keys", from: 'debian-archive-keyring' }]),
  ];
  if (missing.length === 0) {
    if (!cached) requireMirror();
    return;
  }
  const install = `sudo apt-get install --no-install-recommends ${missing.map(({ from }) => from).join(' ')}`;
  throw new UsageError(
    `the NFS guest needs ${missing.map(({ what }) => what).join(' and ')}: run \`${install}\`, or ${DOCKER_ROUTE}`,
  );
}

async function build(work: string, signal: AbortSignal): Promise<string> {
  const root = await unpackDebian(CONTENTS.packages, requireMirror(), work, signal);
  const image = join(work, 'image');
  mkdirSync(image);
  await writeKernel(root, join(image, 'kernel'));
  await writeInitramfs(root, guestScript('init'), join(work, 'tree'), join(image, 'initramfs'));
  return image;
}

/** Each run builds in a folder of its own, and the first to finish renames it into place. So no lock is needed. */
export async function ensureImage({ notify, signal }: Preparation): Promise<string> {
  const folder = imageFolder();
  if (isWhole(folder)) return folder;
  notify(`Building the NFS guest from Debian's packages, once, in ${cacheFolder()} (a download of about 140 MB)`);
  let work: string | undefined;
  let forget = (): void => {};
  try {
    mkdirSync(cacheFolder(), { recursive: true });
    work = mkdtempSync(join(cacheFolder(), 'building-'));
    forget = entrust(work);
    const image = await build(work, signal);
    if (existsSync(folder) && !isWhole(folder)) renameSync(folder, join(work, 'damaged'));
    renameSync(image, folder);
  } catch (error) {
    signal.throwIfAborted();
    const cause = oneLine((error as { stderr?: string }).stderr || causeOf(error));
    if (!isWhole(folder)) throw new HarnessError(`cannot build the NFS guest in ${cacheFolder()}: ${cause}`);
  } finally {
    if (work) rmSync(work, { recursive: true, force: true, maxRetries: 3 });
    forget();
  }
  return folder;
}
