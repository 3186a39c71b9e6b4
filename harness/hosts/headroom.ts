// Keeps a run clear of the limits on processes and open files. At a limit Node hangs or aborts without a word, and a
// shell that cannot fork may answer "busy": afterwards, neither can be told from a broken lock. So a child starts only
// if every child can then still grow to its full size.
import { HarnessError } from '../support/errors.ts';
import { describeLimit } from '../support/limit-errors.ts';
import { type Limit, listTasks, readLimits } from './limits.ts';

/** Seven from the start, and libuv's pool from its first use. */
const NODE_THREADS = 7 + (Number(process.env.UV_THREADPOOL_SIZE) || 4);
/** For a lock that runs programs, which come and go between two counts. */
const PASSING_TASKS = 3;
/** The runner's ends of a worker's pipes. */
const WORKER_FILES = 3;
/** Left for the runner itself: loading modules, saving results, and the reaper. */
const SPARE = { files: 24, processes: NODE_THREADS };

/** The pids of the workers, each of which leads a process group. */
const workers = new Set<number>();
/** The most tasks that a worker has been seen to need. */
let workerTasks = NODE_THREADS;
let limits: Limit[] | undefined;

/** How many tasks the workers may yet add. */
function measureGrowth(): number {
  if (workers.size === 0) return 0;
  const tasks = listTasks();
  let present = 0;
  for (const pid of workers) {
    const members = tasks.filter(({ group }) => group === pid);
    const threads = members.reduce((sum, member) => sum + member.threads, 0);
    workerTasks = Math.max(workerTasks, threads + (members.length > 1 ? PASSING_TASKS : 0));
    present += threads;
  }
  return workers.size * workerTasks - present;
}

/** How many more workers fit, which is exact unless it is at least `enough`. Negative if those running do not. */
function countRoomUnder({ resource, max, used, usedAtMost }: Limit, enough: number): number {
  const isFiles = resource === 'files';
  const fit = (taken: number): number =>
    Math.floor((max - SPARE[resource] - taken) / (isFiles ? WORKER_FILES : workerTasks));
  const atLeast = fit(usedAtMost()) - workers.size;
  if (atLeast >= enough) return atLeast;
  return fit(isFiles ? used() : measureGrowth() + used());
}

/** How many more workers fit, up to `most`. */
export function countRoom(most: number): number {
  return Math.min(most, ...(limits ??= readLimits()).map((limit) => countRoomUnder(limit, most)));
}

/** The error to stop with, unless the running workers and `more` others all fit. */
export function findShortage(more = 0): HarnessError | undefined {
  const short = (limits ??= readLimits()).find((limit) => countRoomUnder(limit, more) < more);
  return short && new HarnessError(describeLimit(short.resource, short.max, short.setting));
}

export function requireRoom(more = 0): void {
  const shortage = findShortage(more);
  if (shortage) throw shortage;
}

/** Keeps room for a worker until the returned function is called. */
export function reserveRoom(pid: number): () => void {
  workers.add(pid);
  return (): void => void workers.delete(pid);
}
