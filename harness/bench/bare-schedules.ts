// A ceiling for plain enumeration: the real mkdir lock in bare processes, through random schedules of the same shape.
// Two contenders find a dead holder's lock, and a newcomer follows them. Nothing is described, recorded, compared or swept.
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { childEnvironment } from '../hosts/reaper.ts';
import { now } from '../support/clock.ts';
import { compiled } from '../support/package.ts';
import { listStartFlags } from '../worker/v8-flags.ts';
import type { Opening } from './bare-contender-main.ts';
import { scratchFolder } from './packed.ts';

const SECONDS = 20;
/** Gives about the 12 turns that the enumeration's schedules have. */
const CALLS_A_TURN = [1, 1, 2, 2, 3];
const ALL_CALLS = 100;

export interface BareSpeed {
  perSecond: number;
  turnsEach: number;
}

interface Bare {
  /** Of its entry in the lock. */
  name: string;
  /** True if its round is over. */
  take(order: Opening | number): Promise<boolean>;
  end(): Promise<unknown>;
}

async function startBare(): Promise<Bare> {
  const args = [...listStartFlags(), compiled('harness/bench/bare-contender-main.cjs'), scratchFolder()];
  const child = spawn(process.execPath, args, { stdio: ['pipe', 'pipe', 'inherit'], env: childEnvironment() });
  const exited = once(child, 'exit');
  let hear: (report: string) => void;
  let fail: (error: Error) => void;
  const listen = (): Promise<string> => new Promise((resolve, reject) => void ([hear, fail] = [resolve, reject]));
  child.stdout.on('data', (report: Buffer) => hear(report.toString()));
  void exited.then(() => fail(new Error('a bare contender has ended')));
  return {
    name: await listen(),
    async take(order: Opening | number): Promise<boolean> {
      child.stdin.write(JSON.stringify(order));
      return (await listen()) === 'done';
    },
    end: (): Promise<unknown> => child.stdin.end() && exited,
  };
}

/** Returns how many turns it had. */
async function runSchedule(dir: string, left: string, [newcomer, ...rivals]: readonly Bare[]): Promise<number> {
  mkdirSync(dir);
  let turns = 0;
  const unstarted = new Set(rivals);
  for (let next = rivals.shift(); next; next = rivals.shift(), turns++) {
    const calls = rivals.length > 0 ? (CALLS_A_TURN[randomInt(CALLS_A_TURN.length)] as number) : ALL_CALLS;
    const opening: Opening = turns === 0 ? [dir, calls, left] : [dir, calls];
    if (!(await next.take(unstarted.delete(next) ? opening : calls))) rivals.push(next);
  }
  await newcomer?.take([dir, ALL_CALLS]);
  return turns + 1;
}

/** With two lanes for each core, as a search has. */
export async function measureBareSchedules(): Promise<BareSpeed> {
  const until = now() + 1000 * SECONDS;
  const dead = await startBare();
  await dead.end();
  const folder = scratchFolder();
  let [schedules, turns] = [0, 0];
  const runLane = async (): Promise<void> => {
    const cast = await Promise.all(Array.from({ length: 3 }, startBare));
    while (now() < until) {
      const taken = await runSchedule(join(folder, String(schedules++)), dead.name, cast);
      turns += taken;
    }
    await Promise.all(cast.map((one) => one.end()));
  };
  await Promise.all(Array.from({ length: 2 * availableParallelism() }, runLane));
  return { perSecond: schedules / SECONDS, turnsEach: turns / schedules };
}
