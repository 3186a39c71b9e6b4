// A value that can be compared and swapped: a directory with exactly one entry, whose name is the value. It is sound as
// long as no value is ever used twice.
import { mkdirSync, readdirSync, renameSync, rmdirSync } from 'node:fs';
import { succeeds, unsupported } from './errors.ts';

/** Makes the register with `initial` if it is not there. `id` must be unique to the caller. */
export function readRegister(path: string, initial: string, id: string): string {
  // MoveFileEx cannot replace a directory, and does not promise one winner among those who move the same name.
  if (process.platform === 'win32') throw unsupported("this lock needs POSIX's rename, which Windows lacks");
  for (;;) {
    let value: string | undefined;
    const exists = succeeds(() => ([value] = readdirSync(path)), 'ENOENT');
    if (value !== undefined) return value;
    if (exists) continue; // a listing can miss an entry that is being renamed

    const staging = `${path}.${id}`;
    succeeds(() => mkdirSync(staging), 'EEXIST');
    succeeds(() => mkdirSync(`${staging}/${initial}`), 'EEXIST');
    // This succeeds only onto an absent or empty directory, and the register is never empty again.
    if (succeeds(() => renameSync(staging, path), 'ENOTEMPTY', 'EEXIST', 'ENOENT')) return initial;
    succeeds(() => rmdirSync(`${staging}/${initial}`), 'ENOENT');
    succeeds(() => rmdirSync(staging), 'ENOENT');
  }
}

export function swapRegister(path: string, from: string, to: string): boolean {
  return succeeds(() => renameSync(`${path}/${from}`, `${path}/${to}`), 'ENOENT', 'EEXIST', 'ESTALE');
}
