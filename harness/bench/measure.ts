// Runs the installed command, and measures its time and memory from outside.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { execa } from 'execa';
import { childEnvironment } from '../hosts/reaper.ts';
import { now } from '../support/clock.ts';
import { readProc } from '../support/process-tree.ts';
import { packedCommand, scratchFolder } from './packed.ts';

/** One line of the benchmark's table. */
export interface Figure {
  name: string;
  measured: string;
  target?: string;
  met?: boolean;
}

/** The default export of a file in suites/. */
export type Suite = () => AsyncGenerator<Figure>;

export interface Measurement {
  /** By the wall clock. */
  startedAt: number;
  seconds: number;
  /** Peak proportional set size of the runner and all its descendants, if asked for. */
  totalMb: number;
  /** The runner's peak resident size, if asked for. */
  runnerMb: number;
  /** The run's folder. It lasts until the benchmark exits. */
  out: string;
}

/** 0 if it has just exited. */
function readMb(pid: number | string, file: string, field: string): number {
  return Number(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(readProc(Number(pid), file))?.[1] ?? 0) / 1024;
}

function listChildren(pid: string): string[] {
  return readProc(Number(pid), `task/${pid}/children`).split(' ').filter(Boolean);
}

function readFamilyMb(pid: string): number {
  return listChildren(pid).reduce((sum, child) => sum + readFamilyMb(child), readMb(pid, 'smaps_rollup', 'Pss'));
}

/** A string is split at spaces. Sampling the family's memory takes a share of a core, so it is done seldom. */
export async function measure(args: string | string[], watch?: 'runner' | 'family'): Promise<Measurement> {
  const command = await packedCommand();
  const result = { startedAt: Date.now(), seconds: 0, totalMb: 0, runnerMb: 0, out: scratchFolder() };
  const start = now();
  const run = execa(
    process.execPath,
    [command, ...(typeof args === 'string' ? args.split(' ') : args), '--out', result.out],
    {
      env: childEnvironment(),
      extendEnv: false,
    },
  );
  const sample = (): void => {
    result.runnerMb = Math.max(result.runnerMb, readMb(run.pid ?? 0, 'status', 'VmHWM'));
    if (watch === 'family') result.totalMb = Math.max(result.totalMb, readFamilyMb(String(run.pid)));
  };
  const sampler = watch && setInterval(sample, watch === 'family' ? 10_000 : 100);
  await run.finally(() => clearInterval(sampler));
  return { ...result, seconds: (now() - start) / 1000 };
}

export function readCsv({ out }: Pick<Measurement, 'out'>, name: string): Record<string, string>[] {
  return parse(readFileSync(join(out, name)), { columns: true });
}
