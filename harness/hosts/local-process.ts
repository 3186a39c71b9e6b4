// A worker as a child of this process, in a process group of its own so that Ctrl-C reaches only the runner. It goes
// without execa, whose loading and per-child streams would be a fifth of a short run.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { causeOf, HarnessError } from '../support/errors.ts';
import { explainLimit } from '../support/limit-errors.ts';
import { compiled } from '../support/package.ts';
import { listStartFlags } from '../worker/v8-flags.ts';
import { findShortage, requireRoom, reserveRoom } from './headroom.ts';
import type { Exit, LaunchOptions, WorkerProcess } from './host.ts';
import { childEnvironment, entrust, signalGroup } from './reaper.ts';
import { attachWorker, WORKER_STDIO } from './worker-pipes.ts';

function explainSpawn(error: unknown): HarnessError {
  return new HarnessError(explainLimit(error) ?? `cannot start a worker: ${causeOf(error)}`);
}

function neverStarted(reason: HarnessError | Promise<HarnessError>): WorkerProcess {
  const exited = Promise.resolve(reason).then((error): Exit => {
    throw error;
  });
  return { send: (): void => {}, openGate: (): void => {}, signal: (): void => {}, exited };
}

/** A worker that ends while there is a shortage may have ended because of it, so its end is not the lock's. */
function watchRoom(pid: number, worker: WorkerProcess): WorkerProcess {
  const release = reserveRoom(pid);
  const exited = worker.exited.then((exit) => {
    requireRoom();
    return exit;
  });
  return { ...worker, exited: exited.finally(release) };
}

/** Returns the function that kills them. If the runner dies first, the reaper does. */
function keepGroups(groups: readonly number[]): () => void {
  const charges = groups.map((group) => ({ group, forget: entrust(group) }));
  return (): void => {
    for (const { group, forget } of charges.splice(0)) {
      signalGroup(group, 'SIGKILL');
      forget();
    }
  };
}

export function launchLocal({ wrapper = [], isTuned, onLine }: LaunchOptions): WorkerProcess {
  const node = [process.execPath, ...(isTuned ? listStartFlags() : [])];
  const [program = '', ...args] = [...wrapper, ...node, compiled('harness/worker/cached-main.cjs')];
  let child: ChildProcess;
  try {
    const shortage = findShortage(1);
    if (shortage) return neverStarted(shortage);
    child = spawn(program, args, {
      stdio: [...WORKER_STDIO],
      env: childEnvironment(),
      detached: true,
      windowsHide: true,
    });
  } catch (error) {
    return neverStarted(explainSpawn(error));
  }
  if (child.pid === undefined) return neverStarted(once(child, 'error').then(([error]) => explainSpawn(error)));
  const forget = entrust(child.pid);
  child.once('exit', forget);
  const { spareDescendants, ...worker } = attachWorker(child, onLine);
  const signalAlone = (signal: NodeJS.Signals): (() => void) => {
    child.off('exit', forget);
    const endOrphans = keepGroups(spareDescendants());
    child.kill(signal);
    return endOrphans;
  };
  return watchRoom(child.pid, { ...worker, signalAlone });
}
