import { availableParallelism, cpus, loadavg, release, totalmem, type } from 'node:os';
import type { SiteFacts } from '../hosts/host.ts';
import { round } from '../support/numbers.ts';
import { version } from '../support/package.ts';
import { hideSecretOptions } from '../support/secrets.ts';

/** Of a run's folder as a whole: its manifest, its layout and its CSV files. */
export const FOLDER_VERSION = 1;

export interface Manifest {
  format: 'lockrace-run';
  formatVersion: number;
  /** The command that made the folder. */
  kind: string;
  /** `partial` from the start until the last trial is saved, so that a run that was killed says so too. */
  status: 'partial' | 'complete';
  /** Why a partial run stopped, if it was able to say. */
  stoppedBy?: string;
  /** Repeats the run, seed included. */
  command: string;
  seed: number;
  startedAt: string;
  finishedAt?: string;
  plannedTrials?: number;
  finishedTrials?: number;
  lockraceVersion: string;
  nodeVersion: string;
  kernel: string;
  arch: string;
  cpu: string;
  cores: number;
  memoryMb: number;
  /** The one-minute load average when the run began. */
  load: number;
  filesystems: SiteFacts[];
  locks: { name: string; version?: string; description?: string; expires: boolean; options: Record<string, string> }[];
  experiments: { name: string; description: string; hidesGap?: boolean; simulates?: string }[];
  warnings: string[];
}

export type RunDescription = Pick<Manifest, 'kind' | 'command' | 'seed' | 'plannedTrials' | 'locks' | 'experiments'>;

export function createManifest(run: RunDescription): Manifest {
  return {
    format: 'lockrace-run',
    formatVersion: FOLDER_VERSION,
    status: 'partial',
    ...run,
    locks: run.locks.map((lock) => ({ ...lock, options: hideSecretOptions(lock.options) })),
    startedAt: new Date().toISOString(),
    lockraceVersion: version,
    nodeVersion: process.version,
    kernel: `${type()} ${release()}`,
    arch: process.arch,
    cpu: cpus()[0]?.model ?? 'unknown',
    cores: availableParallelism(),
    memoryMb: Math.round(totalmem() / 2 ** 20),
    load: round(loadavg()[0] ?? 0, 2),
    filesystems: [],
    warnings: [],
  };
}
