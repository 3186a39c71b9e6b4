// The plain way to run the race: 30 fresh, bare Node processes for each of 30 trials.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { childEnvironment } from '../hosts/reaper.ts';
import { now } from '../support/clock.ts';

export const BASELINE_TRIALS = 30;
const PROCS = 30;
const CONTENDER = `const fs = require('node:fs'), path = process.argv[1];
if (!fs.existsSync(path)) fs.closeSync(fs.openSync(path, 'w'));`;

/** A machine's speed drifts, so measure it right beside what it is compared with. */
export async function baselineSeconds(): Promise<number> {
  const dir = mkdtempSync(join(tmpdir(), 'lockrace-baseline-'));
  const options = { stdio: 'ignore', env: childEnvironment() } as const;
  const start = now();
  for (let trial = 0; trial < BASELINE_TRIALS; trial++) {
    const args = ['-e', CONTENDER, join(dir, String(trial))];
    await Promise.all(Array.from({ length: PROCS }, () => once(spawn(process.execPath, args, options), 'exit')));
  }
  const seconds = (now() - start) / 1000;
  rmSync(dir, { recursive: true });
  return seconds;
}

export function describeRatio(seconds: number, baseline: number): string {
  return `${seconds.toFixed(1)} s, ${(seconds / baseline).toPrecision(3)}x the baseline's ${baseline.toFixed(1)} s`;
}
