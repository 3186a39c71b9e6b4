// A worker as a child of this process, in a process group of its own so that Ctrl-C reaches only the runner. It goes
// without execa, whose loading and per-child streams would be a fifth of a short run.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { codeOf, HarnessError } from '../support/errors.ts';
import { compiled } from '../support/package.ts';
import type { Exit, LaunchOptions, WorkerProcess } from './host.ts';
import { childEnvironment, entrust } from './reaper.ts';
import { attachWorker, WORKER_STDIO } from './worker-pipes.ts';

function neverStarted(cause: Promise<unknown>): WorkerProcess {
  const exited = cause.then((error): Exit => {
    throw new HarnessError(
      `cannot start a worker (${codeOf(error)}): lower --procs, or raise the process and file limits`,
    );
  });
  return { send: (): void => {}, openGate: (): void => {}, signal: (): void => {}, exited };
}

export function launchLocal({ wrapper = [], onLine }: LaunchOptions): WorkerProcess {
  const [program = '', ...args] = [...wrapper, process.execPath, compiled('harness/worker/cached-main.cjs')];
  let child: ChildProcess;
  try {
    child = spawn(program, args, {
      stdio: [...WORKER_STDIO],
      env: childEnvironment(),
      detached: true,
      windowsHide: true,
    });
  } catch (error) {
    return neverStarted(Promise.resolve(error));
  }
  if (child.pid === undefined) return neverStarted(once(child, 'error').then(([error]) => error));
  child.once('exit', entrust(child.pid));
  return attachWorker(child, onLine);
}
