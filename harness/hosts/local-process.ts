// A worker as a child of this process, in a process group of its own so that Ctrl-C reaches only the runner.
import type { Socket } from 'node:net';
import { execa } from 'execa';
import { HarnessError, oneLine } from '../support/errors.ts';
import { readLines } from '../support/lines.ts';
import { compiled } from '../support/package.ts';
import { COMMAND_FD, REPORT_FD } from '../worker/protocol.ts';
import type { Exit, LaunchOptions, WorkerProcess } from './host.ts';
import { childEnvironment, entrust, signalGroup } from './reaper.ts';

const STDERR_TAIL = 300;

export function launchLocal({ wrapper = [], onLine }: LaunchOptions): WorkerProcess {
  const [program = '', ...args] = [...wrapper, process.execPath, compiled('harness/worker/main.cjs')];
  const child = execa(program, args, {
    stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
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

  const forget = entrust(pid);
  const pipes = child.stdio as unknown as Socket[];
  const commands = (pipes[COMMAND_FD] as Socket).on('error', () => {});
  const reports = (pipes[REPORT_FD] as Socket).on('error', () => {});
  readLines(reports, onLine);
  let stderr = '';
  child.stderr.on('data', (chunk: Buffer) => {
    stderr = (stderr + chunk.subarray(-STDERR_TAIL).toString()).slice(-STDERR_TAIL);
  });

  let running = true;
  const drained = new Promise((done) => reports.once('close', done));
  const reaped = new Promise<Exit>((done) => {
    child.once('exit', (code, signal) => {
      running = false;
      signalGroup(pid, 'SIGKILL'); // whatever it started goes with it
      forget();
      done({ code: code ?? undefined, signal: signal ?? undefined });
    });
  });

  let unsent = '';
  const flush = (): void => {
    if (running) commands.write(unsent);
    unsent = '';
  };
  return {
    send(line: string): void {
      if (unsent === '') setImmediate(flush);
      unsent += `${line}\n`;
    },
    openGate: (line: string): void => void reports.write(`${line}\n`),
    signal(signal: NodeJS.Signals): void {
      if (running) signalGroup(pid, signal);
    },
    exited: Promise.all([reaped, drained]).then(([exit]) => {
      for (const pipe of [commands, child.stderr]) pipe.destroy();
      return { ...exit, stderr: oneLine(stderr) || undefined };
    }),
  };
}
