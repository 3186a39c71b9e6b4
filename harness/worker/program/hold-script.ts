import { accessSync, constants, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { quoteCommand } from '../../support/shell.ts';

/** Its mount may forbid programs. And git, flock and the like hand `{hold}` to a shell, which would split an odd name. */
export function canKeepHold(parent: string): boolean {
  let folder: string | undefined;
  try {
    folder = realpathSync(mkdtempSync(join(parent, 'lockrace-')));
    accessSync(writeHoldScript(folder, ''), constants.X_OK);
    return quoteCommand([folder]) === folder;
  } catch {
    return false;
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}

/** A folder of one worker's own. On another machine the runner's `scratch` is not there, and to another user it is shut. */
export function makeHoldFolder(scratch: string): string {
  try {
    return mkdtempSync(join(scratch, 'hold-'));
  } catch {
    return mkdtempSync(join([tmpdir(), dirname(scratch)].find(canKeepHold) ?? tmpdir(), 'lockrace-hold-'));
  }
}

/** Returns the path that `{hold}` stands for. */
export function writeHoldScript(folder: string, text: string): string {
  const path = join(folder, 'hold');
  writeFileSync(path, text, { mode: 0o755 });
  return path;
}
