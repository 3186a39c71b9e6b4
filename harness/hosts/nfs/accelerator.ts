// /dev/kvm can exist and still hang a guest, as under some nested hypervisors. Only a trial boot settles it.
import { accessSync, constants, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../support/errors.ts';
import { settlesWithin } from '../../support/waiting.ts';
import { readIdentity } from '../machine.ts';
import { type Accelerator, startQemu } from './qemu.ts';

const TRIAL_BOOT_MS = 6000;

export function askedAccelerator(): Accelerator | undefined {
  const asked = process.env.LOCKRACE_ACCEL || undefined;
  if (asked === undefined || asked === 'tcg') return asked;
  throw new UsageError(`LOCKRACE_ACCEL can only be tcg, which turns acceleration off; got "${asked}"`);
}

function canOpenKvm(): boolean {
  try {
    accessSync('/dev/kvm', constants.R_OK | constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** A failure is remembered until this machine reboots, since it costs seconds. A success is proven each time. */
export async function chooseAccelerator(image: string): Promise<Accelerator> {
  const failed = join(image, `kvm-failed-${readIdentity().bootId}`);
  if (askedAccelerator() || !canOpenKvm() || existsSync(failed)) return 'tcg';
  const qemu = startQemu({ image, accelerator: 'kvm', memoryMb: 256, ports: 1, kernelArgs: ['lockrace.probe'] });
  const ended = await settlesWithin(qemu.ended, TRIAL_BOOT_MS);
  await qemu.kill();
  if (ended && qemu.consoleTail().includes('the trial boot worked')) return 'kvm';
  try {
    writeFileSync(failed, '');
  } catch {
    // The cache is read-only, so the next run tries again.
  }
  return 'tcg';
}
