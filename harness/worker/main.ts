// A worker process. It loads only Node built-ins and the lock under test.
import { codeOf, messageOf } from '../support/errors.ts';
import { splitLines } from '../support/lines.ts';
import { send } from './channel.ts';
import { currentSession, handlers, taint } from './commands.ts';
import { readCommands } from './inbox.ts';
import { watchTimers } from './leftovers.ts';
import { interceptPlainCalls } from './node/intercept/install.ts';
import { type Request, SLEEPS } from './protocol.ts';
import { onTerminate } from './sigterm.ts';
import { stayWarm } from './v8-flags.ts';
import { installWallClock } from './wall-clock.ts';

const { parse } = JSON;

function obey(request: Request): void {
  const id = request[0];
  const fail = (error: unknown): void =>
    id === 0 ? onUncaught(error) : send({ type: 'reply', id, failure: messageOf(error), code: codeOf(error) });
  const answer = (value: unknown): void => void (id === 0 || send({ type: 'reply', id, value }));
  try {
    const result = (handlers[request[1]] as (args: unknown) => unknown)(request[2]);
    if (result instanceof Promise) result.then(answer, fail);
    else answer(result);
  } catch (error) {
    fail(error);
  }
}

function onUncaught(error: unknown): void {
  taint();
  const session = currentSession();
  if (session) session.reportUncaught(error);
  else {
    console.error(messageOf(error));
    process.exit(1);
  }
}

stayWarm();
watchTimers();
installWallClock();
interceptPlainCalls();
if (process.env[SLEEPS]) (require('./sleep-clock.js') as typeof import('./sleep-clock.ts')).installSleepClock();
process.on('uncaughtException', onUncaught).on('SIGTERM', onTerminate);

readCommands(splitLines((line) => (parse(line) as Request[]).forEach(obey)));
