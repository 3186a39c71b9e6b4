// Finds a descendant that has left the worker's process group, where no signal of ours would reach it.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return ''; // it has gone
  }
}

function childrenOf(pid: string): string[] {
  try {
    return readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readProc(`${pid}/task/${task}/children`).match(/\d+/g) ?? [],
    );
  } catch {
    return [];
  }
}

function groupOf(pid: string): string | undefined {
  return /.*\) \S \d+ (\d+)/s.exec(readProc(`${pid}/stat`))?.[1];
}

function searchProc(pid: string): string | undefined {
  for (const child of childrenOf(pid)) {
    const group = groupOf(child);
    const name = group && group !== groupOf('self') ? readProc(`${child}/comm`).trim() : searchProc(child);
    if (name) return name;
  }
  return undefined;
}

function searchPs(): string | undefined {
  const columns = ['pid=', 'ppid=', 'pgid=', 'comm='].flatMap((column) => ['-o', column]);
  const { stdout } = spawnSync('/bin/ps', ['-A', ...columns], { encoding: 'utf8' });
  const rows = [...(stdout ?? '').matchAll(/^ *(\d+) +(\d+) +(\d+) +(.+)$/gm)].map(([, pid, parent, group, name]) => ({
    pid,
    parent,
    group,
    name,
  }));
  const family = rows.filter(({ pid }) => pid === String(process.pid));
  for (const { pid } of family) family.push(...rows.filter(({ parent }) => parent === pid));
  return family.find(({ group }) => group !== family[0]?.group)?.name;
}

/** Its name. Windows has no process groups to leave. */
export function findRunaway(): string | undefined {
  if (process.platform === 'win32') return undefined;
  return process.platform === 'linux' ? searchProc('self') : searchPs();
}
