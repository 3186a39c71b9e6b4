// A worker process. It loads only Node built-ins and the lock under test.
import { Socket } from 'node:net';
import { messageOf } from '../support/errors.ts';
import { readLines } from '../support/lines.ts';
import { send } from './channel.ts';
import { currentSession, handlers, taint } from './commands.ts';
import { installInterception } from './intercept/install.ts';
import { watchTimers } from './leftovers.ts';
import { COMMAND_FD, type Request } from './protocol.ts';

const { parse } = JSON;

async function obey({ id, command, args }: Request): Promise<void> {
  try {
    const value = await (handlers[command] as (args: unknown) => unknown)(args);
    if (id !== undefined) send({ type: 'reply', id, value });
  } catch (error) {
    if (id === undefined) onUncaught(error);
    else send({ type: 'reply', id, failure: messageOf(error) });
  }
}

function onUncaught(error: unknown): void {
  taint();
  const session = currentSession();
  if (session) session.reportError(error);
  else {
    console.error(messageOf(error));
    process.exit(1);
  }
}

async function onTerminate(): Promise<void> {
  await currentSession()?.leave();
  process.exit(0);
}

watchTimers();
installInterception();
process.on('uncaughtException', onUncaught).on('SIGTERM', onTerminate);

const commands = new Socket({ fd: COMMAND_FD, readable: true, writable: false });
readLines(commands, (line) => void obey(parse(line)));
commands.on('error', () => {}).on('close', () => process.kill(process.pid, 'SIGKILL'));
