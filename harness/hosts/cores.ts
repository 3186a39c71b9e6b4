// Keeps together processes that do little but wake each other, as User-Mode Linux and its programs do at every system
// call and page fault. That costs about half as much on one core as across two.
import { execaSync } from 'execa';
import { readProc, readStatFields } from '../support/process-tree.ts';

/** Of the fields that follow the name in /proc/PID/stat. */
const LAST_CORE_FIELD = 36;

/** `list` is the kernel's, as in `0-3,8`. They begin with `first`, and wrap round. */
export function orderCores(list: string, first: number): number[] {
  const cores = [...list.matchAll(/(\d+)(?:-(\d+))?/g)].flatMap(([, from, to = from]) =>
    Array.from({ length: Number(to) - Number(from) + 1 }, (_, index) => Number(from) + index),
  );
  return [...cores.filter((core) => core >= first), ...cores.filter((core) => core < first)];
}

/** Those that this process may use, its own first. The scheduler found that one free, so other runs tend to begin elsewhere. */
export function listCores(): number[] {
  const list = /^Cpus_allowed_list:(.*)/m.exec(readProc(process.pid, 'status'))?.[1] ?? '';
  return orderCores(list, Number(readStatFields(process.pid)[LAST_CORE_FIELD]));
}

/** Gives each core in turn. */
export function dealCores(): () => number | undefined {
  const cores = listCores();
  let dealt = 0;
  return (): number | undefined => cores[dealt++ % cores.length];
}

/** The words that keep a command to `core`. None if taskset is missing, or a sandbox refuses it. */
export function keepTo(core: number | undefined): string[] {
  if (core === undefined) return [];
  const args = ['-c', String(core)];
  return execaSync('taskset', [...args, 'true'], { reject: false, stdio: 'ignore' }).failed ? [] : ['taskset', ...args];
}
