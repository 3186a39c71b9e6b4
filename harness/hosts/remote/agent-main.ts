// The runner's stand-in on another kernel. It takes orders on standard input and answers on standard output, which may
// be pipes or a serial port. When they end, so does everything that it started. It loads only Node built-ins.
import { mkdtempSync } from 'node:fs';
import { availableParallelism, release, tmpdir, type } from 'node:os';
import { join } from 'node:path';
import { now } from '../../support/clock.ts';
import { causeOf, codeOf } from '../../support/errors.ts';
import { readLines } from '../../support/lines.ts';
import { settlesWithin } from '../../support/waiting.ts';
import { availableBytes, readIdentity } from '../machine.ts';
import {
  killAll,
  launch,
  makeDir,
  run,
  setEnvironment,
  signalCall,
  survey,
  workers,
  writeWithParents,
} from './agent-calls.ts';
import {
  type AgentFacts,
  type Answer,
  type CallArgs,
  type CallName,
  type CallResult,
  GREETING,
  type Order,
  RECEIPT_BYTES,
} from './wire.ts';

type Handlers = {
  [Name in CallName]: (args: CallArgs<Name>, id: number) => CallResult<Name> | Promise<CallResult<Name>>;
};

const REAP_MS = 2000;
const REMOVAL_MS = 30_000;

const lastCommands: string[][][] = [];
let unsent = '';
let flushIsDue = false;
let bytesRead = 0;
let silentSeconds = 0;
let ending = false;

function flush(): void {
  if (!ending) process.stdout.write(unsent);
  unsent = '';
  flushIsDue = false;
}

/** An answer that is not urgent travels with the next one that is. */
function answer(message: Answer, urgent = true): void {
  unsent += `${JSON.stringify(message)}\n`;
  if (!urgent || flushIsDue) return;
  flushIsDue = true;
  setImmediate(flush);
}

async function runInTurn(commands: string[][], index: number): Promise<void> {
  for (const command of commands) if ((await run(-1 - index, command)).code !== 0) return;
}

/** Says nothing more, so that the runner cannot mistake these deaths for faults that it caused. */
async function end(): Promise<void> {
  if (ending) return;
  ending = true;
  killAll();
  await settlesWithin(Promise.all([...workers.values()].map(({ exited }) => exited)), REAP_MS);
  await settlesWithin(Promise.allSettled(lastCommands.map(runInTurn)), REMOVAL_MS);
  killAll();
  // `process.exit` would wait for threads that are stuck on a mount or on the port.
  process.kill(process.pid, 'SIGKILL');
}

const handlers: Handlers = {
  launch: ({ command }, id) => launch(id, command, (line) => answer(['line', id, line])),
  readClock: now,
  run: ({ command }, id) => run(id, command),
  setEnvironment: ({ variables }) => setEnvironment(variables),
  makeDir: ({ path }, id) => makeDir(id, path),
  writeFile: ({ path, base64 }) => writeWithParents(path, base64),
  makeTemp() {
    const path = mkdtempSync(join(tmpdir(), 'lockrace-worker-'));
    lastCommands.push([['rm', '-rf', '--', path]]);
    return path;
  },
  survey: ({ path }) => survey(path),
  atEnd: ({ commands }) => void lastCommands.push(commands),
  expectTicks({ withinMs }) {
    setInterval(() => ++silentSeconds * 1000 > withinMs && end(), 1000);
  },
};

async function call(id: number, name: CallName, args: unknown): Promise<void> {
  try {
    answer(['done', id, await (handlers[name] as (args: unknown, id: number) => unknown)(args, id)]);
  } catch (error) {
    answer(['failed', id, causeOf(error), codeOf(error)]);
  }
}

function obey(order: Order): void {
  silentSeconds = 0;
  if (order[0] === 'tick') answer(['tock', order[1], now()], order[2]);
  else if (order[0] === 'send') workers.get(order[1])?.send(order[2]);
  else if (order[0] === 'gate') workers.get(order[1])?.openGate(order[2]);
  else if (order[0] === 'signal') signalCall(order[1], order[2]);
  else if (order[0] === 'call') void call(order[1], order[2], order[3]);
  else void end();
}

function acknowledge(chunk: string | Buffer): void {
  bytesRead += Buffer.byteLength(chunk);
  if (bytesRead < RECEIPT_BYTES) return;
  answer(['receipt', bytesRead]);
  bytesRead = 0;
}

const facts: AgentFacts = {
  node: process.execPath,
  identity: readIdentity(),
  kernel: `${type()} ${release()}`,
  cores: availableParallelism(),
  availableBytes: availableBytes(),
};

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, end);
process.on('uncaughtException', (error) => {
  console.error(error);
  void end();
});
for (const stream of [process.stdin, process.stdout, process.stderr]) stream.on('error', end);
readLines(process.stdin.on('end', end).on('data', acknowledge), (line) => ending || obey(JSON.parse(line)));
process.stdout.write(`\n${GREETING}${JSON.stringify(facts)}\n`);
