// Recursive rmdir: rm for a folder, and for anything else a plain rmdir, which fails.
import type { Stats } from 'node:fs';
import type { Path } from './arguments.ts';
import { call, type Program, type Style } from './program.ts';
import { type RmOptions, removeTree } from './rm.ts';

export function* removeIfFolder(path: Path, options: RmOptions, style: Style): Program<void> {
  const stats = yield* call<Stats>(style === 'promise' ? 'stat' : 'lstat', path);
  if (!stats.isDirectory()) yield* call('rmdir', path);
  else if (style === 'sync') yield* call('rm', path, { ...options, force: true });
  else yield* removeTree(path, options);
}
