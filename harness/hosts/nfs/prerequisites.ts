// What a machine needs to build and run the guest. Each check throws a UsageError that says how to get what is missing.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { UsageError } from '../../support/errors.ts';
import { findMirror, KEYRING, type Mirror } from './debian.ts';
import { QEMU } from './qemu.ts';

const DOCKER_ROUTE =
  'use Docker: docker build -t lockrace . && docker run --rm -v "$PWD/results:/results" lockrace --fs nfs';

export function isOnPath(program: string): boolean {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, program)));
}

function lacking(what: string, from: string): UsageError {
  const install = `sudo apt-get install --no-install-recommends ${from}`;
  return new UsageError(`the NFS guest needs ${what}: run \`${install}\`, or ${DOCKER_ROUTE}`);
}

export function requirePlatform(): void {
  if (process.platform === 'linux' && process.arch === 'x64') return;
  const docker = DOCKER_ROUTE.replace('build', 'build --platform linux/amd64');
  throw new UsageError(`the NFS guest needs Linux on x86-64; ${docker}`);
}

/** `reason` says why User-Mode Linux will not do. */
export function requireQemu(reason: string): void {
  if (!isOnPath(QEMU)) throw lacking(`${QEMU}, since ${reason}`, 'qemu-system-x86');
}

export function requireBuildTools(): Mirror {
  if (!['apt-get', 'dpkg-deb'].every(isOnPath)) {
    throw new UsageError(
      `the NFS guest is built with apt-get and dpkg-deb, which are not on the PATH; ${DOCKER_ROUTE}`,
    );
  }
  if (!existsSync(KEYRING)) throw lacking("Debian's signing keys", 'debian-archive-keyring');
  const mirror = findMirror();
  if (mirror) return mirror;
  throw new UsageError(
    `the NFS guest is built from Debian's packages, and apt has no Debian source here: set LOCKRACE_DEBIAN_MIRROR to a URL with debian/ and debian-security/ under it, or ${DOCKER_ROUTE}`,
  );
}
