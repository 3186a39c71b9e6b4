// A worker as a child of this process, in a process group of its own so that Ctrl-C reaches only the runner.
import { execa } from 'execa';
import { HarnessError } from '../support/errors.ts';
import { compiled } from '../support/package.ts';
import type { Exit, LaunchOptions, WorkerProcess } from './host.ts';
import { childEnvironment, entrust } from './reaper.ts';
import { attachWorker, WORKER_STDIO } from './worker-pipes.ts';

export function launchLocal({ wrapper = [], onLine }: LaunchOptions): WorkerProcess {
  const [program = '', ...args] = [...wrapper, process.execPath, compiled('harness/worker/cached-main.cjs')];
  const child = execa(program, args, {
    stdio: WORKER_STDIO,
    env: childEnvironment(),
    extendEnv: false,
    detached: true,
    cleanup: false,
    buffer: false,
    reject: false,
  });
  const { pid } = child;
  if (pid === undefined) {
    const exited = child.then(({ code }): Exit => {
      throw new HarnessError(`cannot start a worker (${code}): lower --procs, or raise the process and file limits`);
    });
    return { send: (): void => {}, openGate: (): void => {}, signal: (): void => {}, exited };
  }

  child.once('exit', entrust(pid));
  return attachWorker(child, onLine);
}
