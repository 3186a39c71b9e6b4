// What runs the guest: KVM, User-Mode Linux or emulation, whichever is the first to work. /dev/kvm can exist and still
// hang a guest, as under some nested hypervisors, and a sandbox may forbid ptrace. Only a trial boot settles either.

import { accessSync, constants, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pMap from 'p-map';
import { oneLine, UsageError } from '../../support/errors.ts';
import type { Preparation } from '../../support/preparation.ts';
import { settlesWithin } from '../../support/waiting.ts';
import { dealCores } from '../cores.ts';
import { readIdentity } from '../machine.ts';
import { type GuestCommand, type GuestOptions, type GuestProcess, startGuestProcess } from './guest-process.ts';
import { ensureImage } from './image.ts';
import { type KernelKind, kindOfPackage } from './kernels.ts';
import { isOnPath, requirePlatform, requireQemu } from './prerequisites.ts';
import { QEMU, qemuCommand } from './qemu.ts';
import { umlCommand } from './uml.ts';

export type AcceleratorName = 'kvm' | 'uml' | 'tcg';

export interface Accelerator {
  name: AcceleratorName;
  kernel: KernelKind;
  /** Follows "the guest runs". */
  manner: string;
  /** About how long Node takes to start in it. */
  startMs: number;
  /** How long its trial boot may take. */
  trialMs?: number;
  command(options: GuestOptions): GuestCommand;
}

export interface Choice {
  accelerator: Accelerator;
  image: string;
}

export const ACCELERATORS: readonly Accelerator[] = [
  {
    name: 'kvm',
    kernel: 'qemu',
    manner: 'under KVM',
    startMs: 100,
    trialMs: 6000,
    command: (options: GuestOptions): GuestCommand => qemuCommand('kvm', options),
  },
  {
    name: 'uml',
    kernel: 'uml',
    manner: 'as User-Mode Linux, where a system call takes tens of microseconds',
    startMs: 300,
    // It fails at once if it fails at all, so a slow boot means only a busy machine.
    trialMs: 60_000,
    command: umlCommand,
  },
  {
    name: 'tcg',
    kernel: 'qemu',
    manner: 'on an emulated processor, where every call is slow',
    startMs: 900,
    command: (options: GuestOptions): GuestCommand => qemuCommand('tcg', options),
  },
];

export function startGuest({ accelerator, image }: Choice, options: Omit<GuestOptions, 'image'>): GuestProcess {
  return startGuestProcess(accelerator.command({ ...options, image }), options.ports);
}

function readPin(flag: string | undefined): string | undefined {
  return flag ?? (process.env.LOCKRACE_GUEST_KERNEL || undefined);
}

function listAllowed(pin: string | undefined): Accelerator[] {
  const asked = process.env.LOCKRACE_ACCEL || undefined;
  const named = ACCELERATORS.filter(({ name }) => asked === undefined || name === asked);
  if (named.length === 0) throw new UsageError(`LOCKRACE_ACCEL must be kvm, uml or tcg; got "${asked}"`);
  const allowed = named.filter(({ kernel }) => pin === undefined || kernel === kindOfPackage(pin));
  if (allowed.length === 0) throw new UsageError(`LOCKRACE_ACCEL=${asked} cannot boot the kernel ${pin}`);
  return allowed;
}

function canOpenKvm(): boolean {
  try {
    accessSync('/dev/kvm', constants.R_OK | constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Why it does not work, if it does not. */
async function tryBoot(choice: Choice, trialMs: number): Promise<string | undefined> {
  const guest = startGuest(choice, { memoryMb: 256, ports: 1, kernelArgs: ['lockrace.probe'], core: dealCores()() });
  const ended = await settlesWithin(guest.ended, trialMs);
  await guest.kill();
  if (guest.consoleTail().includes('the trial boot worked')) return undefined;
  return ended
    ? oneLine(`${await guest.ended}: ${guest.consoleTail().split('\n').at(-1)}`, 200)
    : 'its trial boot hung';
}

/** KVM's failure is remembered until this machine reboots, since it costs seconds. A success is proven each time. */
async function findObstacle(choice: Choice, trialMs: number): Promise<string | undefined> {
  if (choice.accelerator.name !== 'kvm') return tryBoot(choice, trialMs);
  const failed = join(choice.image, `kvm-failed-${readIdentity().bootId}`);
  if (existsSync(failed) && !process.env.LOCKRACE_ACCEL) return 'its trial boot failed earlier';
  const obstacle = await tryBoot(choice, trialMs);
  try {
    if (obstacle) writeFileSync(failed, '');
  } catch {
    // The cache is read-only, so the next run tries again.
  }
  return obstacle;
}

/** Builds whichever image it needs. `flag` is the value of --guest-kernel. */
export async function chooseAccelerator(flag: string | undefined, preparation: Preparation): Promise<Choice> {
  requirePlatform();
  const pin = readPin(flag);
  let passedOver = pin === undefined ? `LOCKRACE_ACCEL is ${process.env.LOCKRACE_ACCEL}` : `its kernel is ${pin}`;
  for (const accelerator of listAllowed(pin)) {
    const { name, kernel, trialMs } = accelerator;
    if (name === 'kvm' && !(canOpenKvm() && isOnPath(QEMU))) {
      passedOver = `kvm does not work here (it needs ${QEMU} and access to /dev/kvm)`;
      continue;
    }
    if (kernel === 'qemu') requireQemu(passedOver);
    const choice = { accelerator, image: await ensureImage(preparation, kernel, pin) };
    const obstacle = trialMs && (await findObstacle(choice, trialMs));
    preparation.signal.throwIfAborted();
    if (!obstacle) return choice;
    passedOver = `${name} does not work here (${obstacle})`;
    if (name === 'uml') preparation.notify(`The guest cannot run as User-Mode Linux: ${obstacle}`);
  }
  throw new UsageError(
    `the NFS guest cannot start: ${passedOver}; without LOCKRACE_ACCEL and --guest-kernel it can be emulated`,
  );
}

/** Every image that `chooseAccelerator` might want, on this machine or another. Returns their folders. */
export async function ensureAllImages(flag: string | undefined, preparation: Preparation): Promise<string[]> {
  requirePlatform();
  const pin = readPin(flag);
  const kinds = [...new Set(listAllowed(pin).map(({ kernel }) => kernel))];
  return pMap(kinds, (kind) => ensureImage(preparation, kind, pin), { concurrency: 1 });
}
