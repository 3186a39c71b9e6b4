// A lock module as a program that speaks the line protocol, so that the tracer can hold its threads, children and addons.
//   node module-bridge.js MODULE
import { writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import type { Context, Hold } from '../../../locks/support/contract.ts';
import { codeOf, listCauses, messageOf, oneLine } from '../../support/errors.ts';
import { readLines } from '../../support/lines.ts';
import { checkHold, loadLock } from '../load-lock.ts';

const module = process.argv[2] as string;
const terms: Pick<Context, 'renewMs' | 'watchMs' | 'host' | 'options'> = JSON.parse(process.env.LOCKRACE_TERMS ?? '{}');
const say = (line: string): void => void writeSync(1, `${line}\n`);
// What the lock prints is no answer.
process.stdout.write = process.stderr.write.bind(process.stderr);
const lock = await loadLock(module, createRequire(module));
const { signal } = new AbortController();
let context: Context | undefined;
let hold: Hold | null = null;

async function take(leaseMs: string, id: string, path: string): Promise<string> {
  const verbs = {
    lost: (): void => say('!lost'),
    queued: (): void => {},
    step: <T>(_: string, call: () => T): T => call(),
  };
  if (!context) {
    context = { ...terms, ...verbs, dir: dirname(path), path, id, leaseMs: Number(leaseMs), signal };
    await lock.connect?.(context);
  }
  hold = checkHold(await (lock.tryAcquire ?? lock.acquire)?.call(lock, context), !lock.tryAcquire);
  if (hold && !hold.renew) say('!unrenewed');
  if (!hold) return 'busy';
  return Number.isSafeInteger(hold.token) && Number(hold.token) >= 0 ? `held ${hold.token}` : 'held';
}

async function answer(line: string): Promise<string> {
  const [verb, leaseMs = '', id = '', ...path] = line.split(' ');
  if (verb === 'renew') return (await hold?.renew?.()) ? 'held' : 'lost';
  if (verb !== 'release') return take(leaseMs, id, path.join(' '));
  await hold?.release();
  return 'released';
}

/** An error's name, code and causes tell a time limit from a slip, so they go with it. */
function complain(error: unknown): void {
  const [code, message] = [codeOf(error), oneLine(messageOf(error))];
  const name = error instanceof Error && error.name !== 'Error' ? error.name : undefined;
  const marks = [name, code].filter((mark) => mark !== undefined && !message.includes(mark));
  say(
    code === 'ELOCKUNSUPPORTED'
      ? `unsupported ${message}`
      : `error ${oneLine([...marks, message, ...listCauses(error)].join(': '))}`,
  );
}

readLines(process.stdin, (line) => void answer(line).then(say, complain));
say('lockrace 1');
