// A folder of this machine, with plain child processes.
import { mkdirSync, mkdtempSync, realpathSync, statfsSync } from 'node:fs';
import { rm, rmdir } from 'node:fs/promises';
import { availableParallelism, release, tmpdir, type } from 'node:os';
import { join } from 'node:path';
import pMap from 'p-map';
import { now } from '../support/clock.ts';
import { causeOf, HarnessError, UsageError } from '../support/errors.ts';
import { removeTree } from '../support/remove-tree.ts';
import { countRoom, findShortage } from './headroom.ts';
import { type Host, type Site, TAKING_TURNS } from './host.ts';
import { launchLocal } from './local-process.ts';
import { availableBytes, describeMount, isFull, isJustFreed, readIdentity, WORKER_BYTES } from './machine.ts';
import { entrust } from './reaper.ts';
import { passSmallPids } from './small-pids.ts';

const MAX_OVERLAPPING_WORKERS = 240;
/** Finished trials' folders go in batches: on ext4, creating a file is slow for a while after one was deleted. */
const SWEEP_EVERY_MS = 15_000;

export function localHost(name: string, scratch: string): Host {
  if (/--frozen[-_]intrinsics/.test(process.env.NODE_OPTIONS ?? ''))
    throw new UsageError('NODE_OPTIONS has --frozen-intrinsics, under which no worker can control its clock');
  return {
    name,
    identity: readIdentity(),
    clock: { shared: true, earliest: (reading: number): number => reading, estimate: (time: number): number => time },
    launch: launchLocal,
    isJustFreed,
    passSmallPids,
    dirPath: (dir: string): string => join(scratch, dir),
    modulePath: (path: string): string => path,
  };
}

/** Most are empty, and `rm` would look at each twice before it found that out. */
function remove(folder: string): Promise<void> {
  return rmdir(folder).catch(() => rm(folder, { recursive: true, force: true, maxRetries: 3 }));
}

function makeScratch(dir: string): string {
  try {
    return realpathSync(mkdtempSync(join(dir, 'lockrace-')));
  } catch (error) {
    throw new UsageError(`cannot write in --dir ${dir}: ${causeOf(error)}`);
  }
}

export function openLocalSite(dir: string = tmpdir()): Site {
  const scratch = makeScratch(dir);
  const forget = entrust(scratch);
  const cores = availableParallelism();
  // Half of what there is room for, since trials also have victims and spares.
  const room = Math.min(countRoom(2 * MAX_OVERLAPPING_WORKERS), availableBytes() / WORKER_BYTES);
  const workers = Math.max(1, Math.min(120 * cores, Math.floor(room / 2)));
  let shortage: Error | undefined;
  const finished: string[] = [];
  let sweptAt = now();
  return {
    facts: {
      fs: 'local',
      ...describeMount(scratch),
      kernel: `${type()} ${release()}`,
      simulated: cores === 1 ? [TAKING_TURNS] : [],
    },
    pace: { leaseMs: 300, slackMs: 0, hangMs: 5000, workers, cores, takesTurns: cores === 1, startMs: 40 },
    hosts: [localHost('local', scratch)],
    get failure(): Error | undefined {
      return (shortage ??= findShortage());
    },
    async makeDir(name: string): Promise<void> {
      try {
        mkdirSync(join(scratch, name));
      } catch (error) {
        throw new HarnessError(`cannot make a trial's folder in ${dir}: ${causeOf(error)}`);
      }
    },
    async removeDir(name: string): Promise<void> {
      finished.push(name);
      if (now() - sweptAt < SWEEP_EVERY_MS) return;
      sweptAt = now();
      // No later trial uses these names, and close() tries again whatever fails here.
      await pMap(finished.splice(0), (one) => remove(join(scratch, one)).catch(() => {}), { concurrency: 2 });
    },
    async checkHealth(): Promise<void> {
      if (isFull(statfsSync(scratch))) throw new HarnessError(`cannot race in ${dir}: the disk is full`);
    },
    async close(): Promise<void> {
      removeTree(scratch);
      forget();
    },
  };
}
