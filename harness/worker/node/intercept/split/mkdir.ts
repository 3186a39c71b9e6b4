// Recursive mkdir, as Node's C++ does it.
import type { Stats } from 'node:fs';
import type { Path } from './arguments.ts';
import { retell, systemError } from './errors.ts';
import { attempt, call, type Program, type Style } from './program.ts';

const HOPELESS = ['EACCES', 'ENOSPC', 'ENOTDIR', 'EPERM'];
const SEPARATORS = process.platform === 'win32' ? /[/\\][^/\\]*$/ : /\/[^/]*$/;

function parentOf(path: Path): Path {
  if (typeof path === 'string') return path.replace(SEPARATORS, '');
  return Buffer.from(path.toString('latin1').replace(SEPARATORS, ''), 'latin1');
}

/** Returns the first folder made. */
export function* makeTree(path: Path, mode: unknown, style: Style): Program<string | undefined> {
  const pending = [path];
  let first: Path | undefined;
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const made = yield* attempt(call('mkdir', next, mode));
    const blamed = style === 'sync' ? path : next;
    if (!made.error) first ??= next;
    else if (HOPELESS.includes(made.code)) throw retell(made.error, 'mkdir', blamed);
    else if (made.code === 'ENOENT' && parentOf(next).length < next.length) pending.push(next, parentOf(next));
    else {
      const found = yield* attempt(call<Stats>('stat', next));
      if (found.value?.isDirectory()) continue;
      const isInTheWay = made.code === 'EEXIST' && pending.length > 0;
      if (found.error && !(isInTheWay && style !== 'sync')) throw retell(found.error, 'mkdir', blamed);
      throw systemError(isInTheWay ? 'ENOTDIR' : 'EEXIST', 'mkdir', blamed);
    }
  }
  return first === undefined ? undefined : String(first);
}
