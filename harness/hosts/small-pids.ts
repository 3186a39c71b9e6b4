// A new container gives out small pids, as does any machine whose pids have wrapped round. A search cannot tell those
// from other numbers in a file's name, and must then try many times as many orders.
import { execFile } from 'node:child_process';
import { FIRST_DISTINCT_PID } from '../support/pids.ts';
import { readLastPid } from './machine.ts';

/** Counted too, since the kernel's range of pids may end sooner. */
const USE_UP = 'n=0; while : & wait; [ $! -lt $0 ] && [ $n -lt $0 ]; do n=$((n + 1)); done';

let passing: Promise<void> | undefined;
let hasFailed = false;

function hasSmallPids(): boolean {
  const last = readLastPid();
  return last > 0 && last < FIRST_DISTINCT_PID;
}

function useUp(): Promise<void> {
  return new Promise((done) => execFile('/bin/sh', ['-c', USE_UP, String(FIRST_DISTINCT_PID)], () => done()));
}

/** Uses them up with processes that end at once, one at a time. Where that fails, a search is only slower. */
export async function passSmallPids(): Promise<void> {
  if (hasFailed || !hasSmallPids()) return;
  passing ??= useUp()
    .catch(() => {})
    .then(() => {
      hasFailed = hasSmallPids();
      passing = undefined;
    });
  await passing;
}
