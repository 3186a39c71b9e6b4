import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../../support/clock.ts';
import { listDescendants, readStatFields } from '../../support/process-tree.ts';
import { settlesWithin } from '../../support/waiting.ts';
import type { EndOrder } from './parts.ts';

const POLL_MS = 5;

let hasHadSigterm = false;

/** Call once, before a program is started. */
export function watchForSigterm(): void {
  process.prependListener('SIGTERM', () => (hasHadSigterm = true));
}

/** The worker's SIGTERM reaches all that it has started, whose end is then no failure. */
export function isTerminating(): boolean {
  return hasHadSigterm;
}

function signalIfThere(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended meanwhile.
  }
}

/** Call once `child` has ended on a signal. A wrapper does so at once, while what it started is still tidying up. */
export async function awaitTidying(child: ChildProcess, patienceMs: number): Promise<void> {
  const isBusy = (): boolean =>
    child.stdout?.closed === false || listDescendants(process.pid).some((pid) => readStatFields(pid)[0] !== 'Z');
  for (const deadline = now() + patienceMs; isBusy() && now() < deadline; ) await sleep(POLL_MS);
}

/** Resolves once it has ended, or has had its time to. False if it was not running. */
export async function endChild(child: ChildProcess | undefined, order: EndOrder): Promise<boolean> {
  const { signal, alone, patienceMs } = order;
  if (child?.pid === undefined || child.exitCode !== null || child.signalCode !== null) return false;
  const ended = new Promise((done) => child.once('exit', done));
  if (!signal) child.stdin?.end();
  else for (const pid of [child.pid, ...(alone ? [] : listDescendants(child.pid))]) signalIfThere(pid, signal);
  if ((await settlesWithin(ended, patienceMs)) && !alone) await awaitTidying(child, patienceMs);
  return true;
}
