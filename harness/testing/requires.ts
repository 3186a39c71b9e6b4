import { spawnSync } from 'node:child_process';

/** For `describe.skipIf(lacks(...))`: says loudly what is missing, and in CI fails instead. */
export function lacks(what: string, present: boolean): boolean {
  if (present) return false;
  if (process.env.CI) throw new Error(`${what} is missing, and CI may skip nothing`);
  process.stderr.write(`\n*** SKIPPED: these tests need ${what} ***\n`);
  return true;
}

export function works(program: string, ...args: string[]): boolean {
  return spawnSync(program, args, { stdio: 'ignore' }).status === 0;
}

export function lacksGuest(): boolean {
  return lacks('apt and qemu-system-x86', works('apt-get', '--version') && works('qemu-system-x86_64', '--version'));
}

/** The flags with which `unshare` runs a command as pid 1 of a new container. */
export const CONTAINER = ['-Urpf', '--mount-proc', '--kill-child'];

export function lacksContainers(): boolean {
  return lacks('pid namespaces', works('unshare', ...CONTAINER, 'true'));
}
