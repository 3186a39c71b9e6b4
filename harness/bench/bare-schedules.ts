// A ceiling for plain enumeration: bare Node processes that hand over as often as in a crash-free schedule of mkdir, and
// make no more calls than it does, by strace's count. Nothing is intercepted, recorded or judged.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { childEnvironment } from '../hosts/reaper.ts';
import { now } from '../support/clock.ts';
import { scratchFolder } from './packed.ts';

const SECONDS = 20;
const [WORKERS, TURNS] = [3, 12];
const WORKER = `const fs = require('node:fs'), inbox = Buffer.alloc(4096);
for (let count; (count = fs.readSync(0, inbox)) > 0; fs.writeSync(1, '.')) {
  const [dir, turn] = JSON.parse(inbox.toString('utf8', 0, count));
  if (turn % 3 === 0) fs.mkdirSync(dir + '/own'), fs.mkdirSync(dir + '/own/name');
  else if (turn % 3 === 1) fs.renameSync(dir + '/own', dir + '/lock');
  else fs.rmdirSync(dir + '/lock/name'), fs.rmdirSync(dir + '/lock');
  if (turn % 6 === 1) fs.readdirSync(dir + '/lock'), process.kill(process.pid, 0);
}`;

/** Returns how many schedules it made. */
async function runLane(folder: string, until: number): Promise<number> {
  const workers = Array.from({ length: WORKERS }, () =>
    spawn(process.execPath, ['-e', WORKER], { stdio: ['pipe', 'pipe', 'inherit'], env: childEnvironment() }),
  );
  let schedules = 0;
  for (; now() < until; schedules++) {
    const dir = join(folder, String(schedules));
    mkdirSync(dir);
    for (let turn = 0; turn < TURNS; turn += WORKERS) {
      for (const [index, { stdin, stdout }] of workers.entries()) {
        stdin.write(JSON.stringify([dir, turn + index]));
        await once(stdout, 'data');
      }
    }
  }
  for (const { stdin } of workers) stdin.end();
  return schedules;
}

/** With two lanes for each core, as a search has. */
export async function bareSchedulesPerSecond(): Promise<number> {
  const until = now() + 1000 * SECONDS;
  const lanes = Array.from({ length: 2 * availableParallelism() }, () => runLane(scratchFolder(), until));
  return (await Promise.all(lanes)).reduce((sum, count) => sum + count) / SECONDS;
}
