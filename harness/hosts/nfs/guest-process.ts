// The process that is a guest: a console to read, and serial ports that are this process's pipes.
import type { Socket } from 'node:net';
import { execa } from 'execa';
import { entrust, signalGroup } from '../reaper.ts';

export interface GuestOptions {
  /** The folder of its kernel and initramfs. */
  image: string;
  memoryMb: number;
  ports: number;
  kernelArgs?: string[];
  /** The machine's core that is its own, if it runs better on one. */
  core?: number;
}

export interface GuestCommand {
  /** What messages call it. */
  name: string;
  program: string;
  args: string[];
  cwd?: string;
  env?: Record<string, string>;
  /** Lines of its console that every boot prints, and that would be taken for the cause of a failure. */
  noise?: RegExp;
}

export interface GuestProcess {
  /** Nothing may be written to a port before it is `open`. */
  ports: { socket: Socket; open: Promise<unknown> }[];
  /** Resolves to how it ended, once the console has been read to its end. */
  ended: Promise<string>;
  consoleTail(): string;
  kill(): Promise<void>;
}

export const FIRST_PORT_FD = 3;
const TAIL = { characters: 16_000, lines: 25 };

/** For every kernel. Hardening and self-tests only cost time in a guest that holds nothing but lock files. */
export const KERNEL_ARGS = [
  ...['loglevel=4', 'panic=-1', 'oops=panic', 'norandmaps', 'init_on_alloc=0', 'cryptomgr.notests'],
  ...['lsm=capability', 'audit=0', 'nowatchdog', 'ipv6.disable=1', 'cgroup_disable=memory'],
];

export function startGuestProcess(
  { name, program, args, cwd, env, noise }: GuestCommand,
  portCount: number,
): GuestProcess {
  const pipes = Array.from({ length: portCount }, () => 'pipe' as const);
  const child = execa(program, args, {
    stdio: ['ignore', 'pipe', 'pipe', ...pipes],
    cwd,
    env,
    detached: true,
    cleanup: false,
    buffer: false,
    reject: false,
  });
  const { pid } = child;
  const ports = (child.stdio as unknown as Socket[]).slice(FIRST_PORT_FD);
  for (const port of ports) port.on('error', () => {});
  if (pid !== undefined) {
    const forget = entrust(pid);
    child.once('exit', () => {
      // User-Mode Linux has a process here for each of the guest's.
      signalGroup(pid, 'SIGKILL');
      forget();
      for (const port of ports) port.destroy();
    });
  }
  let text = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding('utf8').on('data', (chunk: string) => {
      text = (text + chunk).slice(-TAIL.characters);
    });
  }
  const ended = child.then(({ signal, exitCode, code }) => {
    if (signal) return `${name} died of ${signal}`;
    return exitCode === undefined ? `${name} could not start (${code})` : `${name} exited with status ${exitCode}`;
  });
  return {
    ports: ports.map((socket) => ({ socket, open: new Promise((resolve) => socket.once('data', resolve)) })),
    ended,
    consoleTail(): string {
      const lines = text.split('\n').map((line) => line.replace(/\p{Cc}/gu, ''));
      return lines
        .filter((line) => line !== '' && !noise?.test(line))
        .slice(-TAIL.lines)
        .join('\n');
    },
    async kill(): Promise<void> {
      child.kill('SIGKILL');
      await ended;
    },
  };
}
