// Whether flock or fcntl excludes. The runner orders every step, so no clock and no luck is involved.
import { drive, LockFailed } from './drive.ts';
import type { KernelLockFinding } from './findings.ts';
import type { Prober } from './prober.ts';

type Outcome = Omit<KernelLockFinding, 'name'>;

/** Each holds in turn while all the others try. That each can hold shows that the refusals meant something. */
async function takeTurns(probers: readonly Prober[]): Promise<Outcome> {
  let outcome: Outcome = { result: 'excludes' };
  for (const holder of probers) {
    // Twice, as a server may learn of the last release a moment late.
    if (!((await drive(holder, 'attempt')) || (await drive(holder, 'attempt')))) {
      return { result: 'error', detail: `${holder.host.name} was refused the free lock` };
    }
    for (const other of probers) {
      if (other === holder || !(await drive(other, 'attempt'))) continue;
      if (other.host === holder.host)
        return { result: 'no-exclusion', detail: `two processes on ${other.host.name} held it at once` };
      if (!outcome.detail)
        outcome = { result: 'one-host', detail: `${holder.host.name} and ${other.host.name} held it at once` };
      await drive(other, 'release');
    }
    await drive(holder, 'release');
  }
  return outcome;
}

/** The probers have joined with the lock. */
export async function checkKernelLock(name: string, probers: readonly Prober[]): Promise<KernelLockFinding> {
  try {
    return { name, ...(await takeTurns(probers)) };
  } catch (error) {
    if (error instanceof LockFailed) return { name, result: error.result, detail: error.message };
    throw error;
  } finally {
    await Promise.all(probers.map((prober) => prober.drive('release')));
  }
}
