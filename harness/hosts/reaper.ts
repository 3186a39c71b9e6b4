import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { compiled } from '../support/package.ts';

export { signalGroup } from './worker-pipes.ts';

/** For every Node child. With extra CA certificates Node takes three times as long to start. */
export function childEnvironment(): NodeJS.ProcessEnv {
  const { NODE_EXTRA_CA_CERTS: _, ...environment } = process.env;
  return environment;
}

let pipe: Socket | undefined;

/** If it cannot start, no worker can either, and that is reported. */
function startReaper(): Socket | undefined {
  const reaper = spawn(process.execPath, [compiled('harness/hosts/reaper-main.cjs')], {
    stdio: ['pipe', 'ignore', 'ignore'],
    env: childEnvironment(),
    detached: true,
    windowsHide: true,
  });
  reaper.on('error', () => {}).unref();
  return reaper.pid === undefined ? undefined : (reaper.stdin as Socket).on('error', () => {}).unref();
}

/**
 * If this process dies, the reaper kills `charge` (the pid of a child that leads its own process group) or removes it
 * (a folder). Call the returned function as soon as the child is reaped, before its pid can be reused.
 */
export function entrust(charge: number | string): () => void {
  pipe ??= startReaper();
  const tell = (keep: boolean): void => void pipe?.write(`${JSON.stringify([keep, charge])}\n`);
  tell(true);
  return (): void => tell(false);
}
