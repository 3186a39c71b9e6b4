// The pipes and the process group of a worker that is a child of this process. Node built-ins only: the agent uses it.
import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { oneLine } from '../support/errors.ts';
import { readLines } from '../support/lines.ts';
import { hideMachineId } from '../support/machine-id.ts';
import { COMMAND_FD, REPORT_FD } from '../worker/protocol.ts';
import type { Exit, WorkerProcess } from './host.ts';

const STDERR_TAIL = 300;

export const WORKER_STDIO = ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'] as const;

/** Signals a child that was started `detached`, together with the processes that it started. False if none is left. */
export function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(process.platform === 'win32' ? pid : -pid, signal);
  } catch {
    return false;
  }
}

/**
 * Windows can only end a process at once: SIGTERM would do that too, and pass for a release. Node reports the signal
 * only if it went through the child's handle; by pid, the death looks like an exit with status 1.
 */
function signalOnWindows(child: Pick<ChildProcess, 'kill'>, signal: NodeJS.Signals): void {
  if (signal !== 'SIGKILL') throw new Error(`Windows has no ${signal}`);
  child.kill(signal);
}

/** `child` must have started, `detached` and with `WORKER_STDIO`. */
export function attachWorker(
  child: Pick<ChildProcess, 'pid' | 'once' | 'kill'> & { stdio: unknown },
  onLine: (line: string) => void,
  platform: NodeJS.Platform = process.platform,
): WorkerProcess {
  const pid = child.pid as number;
  const pipes = child.stdio as Socket[];
  const errors = pipes[2] as Socket;
  const commands = (pipes[COMMAND_FD] as Socket).on('error', () => {});
  const reports = (pipes[REPORT_FD] as Socket).on('error', () => {});
  readLines(reports, onLine);
  let stderr = '';
  errors.on('data', (chunk: Buffer) => {
    stderr = hideMachineId(stderr + chunk.subarray(-2 * STDERR_TAIL).toString()).slice(-STDERR_TAIL);
  });

  let running = true;
  /** Once it is empty, its number may become another's. */
  let hasGroup = true;
  const drained = new Promise((done) => reports.once('close', done));
  const reaped = new Promise<Exit>((done) => {
    child.once('exit', (code, signal) => {
      running = false;
      // Whatever it started goes with it. Windows has no group, and the pid may be another process's by now.
      if (platform !== 'win32') hasGroup = signalGroup(pid, 'SIGKILL');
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
      if (!running) return;
      if (platform === 'win32') signalOnWindows(child, signal);
      else signalGroup(pid, signal);
    },
    hasSurvivors: (): boolean => platform !== 'win32' && (hasGroup &&= running || signalGroup(pid, 0)),
    exited: Promise.all([reaped, drained]).then(([exit]) => {
      for (const pipe of [commands, errors]) pipe.destroy();
      return { ...exit, stderr: oneLine(stderr) || undefined };
    }),
  };
}
