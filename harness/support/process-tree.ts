// A process and all that it has started, which may have moved to process groups of their own. Only Linux lists them.
import fs from 'node:fs';

// Taken before a worker intercepts them.
const { existsSync, readdirSync, readFileSync } = fs;

/** Only a program that forks without end needs so many. */
const MAX_ROUNDS = 1000;

/** Empty if the process has gone. */
export function readProc(pid: number | 'sys', name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

/** False too if /proc is another pid namespace's, where the same number is another process. */
export function canListChildren(): boolean {
  return existsSync(`/proc/self/task/${process.pid}/children`);
}

export function listThreads(pid: number): number[] {
  try {
    return readdirSync(`/proc/${pid}/task`).map(Number);
  } catch {
    return [];
  }
}

function listChildren(pid: number, threads: readonly number[]): number[] {
  return threads.flatMap((tid) => readProc(pid, `task/${tid}/children`).match(/\d+/g) ?? []).map(Number);
}

/** Parents first. Those of `root`'s own children that its other threads have started are left out, which is quicker. */
export function listDescendants(root: number, most: number = Number.POSITIVE_INFINITY): number[] {
  const found = process.platform === 'linux' ? listChildren(root, [root]) : [];
  for (const pid of found) if (found.length <= most) found.push(...listChildren(pid, listThreads(pid)));
  return found;
}

/** The fields of /proc/PID/stat after the name, which may hold anything: the state, the parent, the group and so on. */
export function readStatFields(pid: number): string[] {
  const stat = readProc(pid, 'stat');
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

/** A zombie does too, and so does a process that may not be signalled. */
export function answersToPid(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** Signals a child that was started `detached`, together with the processes that it started. False if none is left. */
export function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(process.platform === 'win32' ? pid : -pid, signal);
  } catch {
    return false;
  }
}

export function listOtherGroups(root: number): number[] {
  const groups = listDescendants(root).map((pid) => Number(readStatFields(pid)[2]));
  const own = groups.length > 0 ? Number(readStatFields(root)[2]) : 0;
  return [...new Set(groups)].filter((group) => group > 1 && group !== own);
}

/**
 * Signals each descendant's group as it is found, so that none can run ahead of the search. Returns the numbers of the
 * groups that they are in, or may have been about to make.
 */
function catchOtherGroups(root: number, signal: 'SIGKILL' | 'SIGSTOP'): number[] {
  const own = Number(readStatFields(root)[2]);
  const seen = new Set<number>();
  const groups = new Set<number>();
  // One whose parent ends meanwhile moves to the root, which is therefore asked until it has no more.
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const unread = listChildren(root, [root]).filter((pid) => !seen.has(pid));
    if (unread.length === 0) break;
    for (const pid of unread) {
      seen.add(pid);
      // It may leave its group just before the signal, for one that has its own number.
      for (const group of [Number(readStatFields(pid)[2]), pid].filter((one) => one > 1 && one !== own)) {
        signalGroup(group, signal);
        groups.add(group);
      }
      unread.push(...listChildren(pid, listThreads(pid)));
    }
  }
  return [...groups];
}

/** kill -9 for what this process has started in other groups. */
export function killOtherGroups(): void {
  if (canListChildren()) catchOtherGroups(process.pid, 'SIGKILL');
}

function killTree(root: number): number[] {
  let groups: number[] = [];
  if (listDescendants(root, 0).length > 0) {
    // Neither side may live to see the other's end, and act on it.
    signalGroup(root, 'SIGSTOP');
    groups = catchOtherGroups(root, 'SIGSTOP').filter((group) => signalGroup(group, 'SIGKILL'));
  }
  signalGroup(root, 'SIGKILL');
  return groups;
}

/** As `signalGroup`, and for the groups that its descendants have moved to, which it returns. */
export function signalTree(root: number, signal: NodeJS.Signals): number[] {
  if (signal === 'SIGKILL') return killTree(root);
  let groups = listOtherGroups(root);
  const freezes = groups.length > 0 && signal === 'SIGTERM';
  if (freezes) {
    signalGroup(root, 'SIGSTOP');
    groups = [...new Set([...groups, ...listOtherGroups(root)])];
  }
  for (const group of [...groups, root]) signalGroup(group, signal);
  if (freezes) signalGroup(root, 'SIGCONT');
  return groups;
}
