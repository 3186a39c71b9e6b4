// The pipes and the process group of a worker that is a child of this process. Node built-ins only: the agent uses it.
import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { splitLines } from '../support/lines.ts';
import { listOtherGroups, signalGroup, signalTree } from '../support/process-tree.ts';
import { StderrTail } from '../support/stderr-tail.ts';
import { COMMAND_FD, REPORT_FD } from '../worker/protocol.ts';
import { readDirectly, writeDirectly } from './direct-pipe.ts';
import type { Exit, WorkerProcess } from './host.ts';

export const WORKER_STDIO = ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'] as const;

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
): WorkerProcess & { spareDescendants(): number[] } {
  const pid = child.pid as number;
  const pipes = child.stdio as Socket[];
  const errors = pipes[2] as Socket;
  const commands = (pipes[COMMAND_FD] as Socket).on('error', () => {});
  const reports = readDirectly(pipes[REPORT_FD] as Socket, splitLines(onLine)).on('error', () => {});
  const stderr = new StderrTail();
  errors.on('data', (chunk: Buffer) => stderr.add(chunk));

  let running = true;
  let spares = false;
  /** Those of its process groups that may have members. Once one is empty, its number may become another's. */
  let groups: number[] = [];
  const drained = new Promise((done) => reports.once('close', done));
  const reaped = new Promise<Exit>((done) => {
    child.once('exit', (code, signal) => {
      running = false;
      // Whatever it started goes with it. Windows has no group, and the pid may be another process's by now.
      if (platform !== 'win32' && !spares) groups = [pid, ...groups].filter((group) => signalGroup(group, 'SIGKILL'));
      done({ code: code ?? undefined, signal: signal ?? undefined });
    });
  });

  let unsent = '';
  const flush = (): void => {
    if (running) writeDirectly(commands, unsent);
    unsent = '';
  };
  return {
    send(line: string): void {
      if (unsent === '') setImmediate(flush);
      unsent += `${line}\n`;
    },
    openGate: (line: string): void => writeDirectly(reports, `${line}\n`),
    signal(signal: NodeJS.Signals): void {
      if (!running) return;
      if (platform === 'win32') signalOnWindows(child, signal);
      else groups = signalTree(pid, signal).filter(() => signal === 'SIGKILL' || signal === 'SIGTERM');
    },
    /** They no longer go with it. Returns their groups. */
    spareDescendants(): number[] {
      spares = true;
      return running ? [pid, ...listOtherGroups(pid)] : [];
    },
    hasSurvivors(): boolean {
      groups = groups.filter((group) => signalGroup(group, 0));
      return platform !== 'win32' && (running || groups.length > 0);
    },
    exited: Promise.all([reaped, drained]).then(([exit]) => {
      for (const pipe of [commands, errors]) pipe.destroy();
      return { ...exit, stderr: stderr.text || undefined };
    }),
  };
}
