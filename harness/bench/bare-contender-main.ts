// The least that a held contender can be: the real mkdir lock, which waits on standard input between its calls.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import type { Context } from '../../locks/support/contract.ts';

/** Begins an attempt in `dir`. With `left`, a dead holder's entry is put there first. */
export type Opening = [dir: string, calls: number, left?: string];

type Fn = (...args: unknown[]) => unknown;

const host = { machineId: 'a'.repeat(32), bootId: 'b'.repeat(36) };
const inbox = Buffer.alloc(4096);
const { mkdirSync, readdirSync } = fs;
let callsLeft = Number.POSITIVE_INFINITY;

/** Says that its turn is over, and gives the order for its next. */
function ask(report: string): string {
  fs.writeSync(1, report);
  const count = fs.readSync(0, inbox);
  return count > 0 ? inbox.toString('latin1', 0, count) : process.exit();
}

function hold(owner: object, name: string): void {
  const real = (owner as Record<string, Fn>)[name] as Fn;
  (owner as Record<string, Fn>)[name] = (...args: unknown[]): unknown => {
    if (callsLeft === 0) callsLeft = Number(ask('held'));
    callsLeft--;
    return real(...args);
  };
}

async function serve(folder: string): Promise<void> {
  const { default: lock } = await import('../../locks/mkdir.ts');
  const attempt = (dir: string): ReturnType<typeof lock.tryAcquire> =>
    lock.tryAcquire({ path: `${dir}/lock`, host } as Context);
  const first = await attempt(folder);
  // Its first report is the name under which it holds.
  let report = String(readdirSync(`${folder}/lock`));
  await first?.release();
  for (; ; report = 'done') {
    const [dir, calls, left]: Opening = JSON.parse(ask(report));
    for (const path of left ? ['lock', `lock/${left}`] : []) mkdirSync(`${dir}/${path}`);
    callsLeft = calls;
    await (await attempt(dir))?.release();
  }
}

Error.stackTraceLimit = 0;
for (const name of ['mkdir', 'rmdir', 'rename', 'readdir', 'readFile']) hold(fs, `${name}Sync`);
hold(process, 'kill');
syncBuiltinESMExports();
void serve(process.argv[2] as string);
