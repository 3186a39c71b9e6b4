// copyFile, as libuv does it on Unix.
import { constants, type Stats } from 'node:fs';
import type { Path } from './arguments.ts';
import { retell, systemError } from './errors.ts';
import { attempt, call, type Program, withFile } from './program.ts';
import { readAll } from './read-file.ts';
import { runningNode } from './running-node.ts';
import { writeAll } from './write-file.ts';

const { COPYFILE_EXCL, O_CREAT, O_EXCL, O_WRONLY } = constants;

/** Not COPYFILE_FICLONE_FORCE, whose ioctl node:fs does not offer. A clone that may fall back is taken to do so. */
export function isCopyMode(mode: unknown): boolean {
  return mode === 0 || mode === 1 || mode === 2 || mode === 3;
}

function* fill(source: number, target: number, stats: Stats, exclusive: boolean): Program<void> {
  if (!exclusive) {
    const existing = yield* call<Stats>('fstat', target);
    if (existing.dev === stats.dev && existing.ino === stats.ino) return;
    yield* call('ftruncate', target, 0);
  }
  if (runningNode.copyFileCopiesOwner()) {
    yield* call('futimes', target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
    yield* attempt(call('fchown', target, stats.uid, stats.gid));
  }
  yield* call('fchmod', target, stats.mode);
  if (stats.size === 0) return;
  if (stats.isDirectory()) throw systemError('EISDIR', 'read', '');
  yield* writeAll(target, yield* readAll(source, stats.size));
}

export function* copyFile(from: Path, to: Path, mode: number): Program<void> {
  const exclusive = (mode & COPYFILE_EXCL) !== 0;
  let opened = false;
  const { error } = yield* attempt(
    withFile(from, 'r', undefined, function* (source: number): Program<void> {
      const stats = yield* call<Stats>('fstat', source);
      yield* withFile(to, O_WRONLY | O_CREAT | (exclusive ? O_EXCL : 0), stats.mode, (target) => {
        opened = true;
        return fill(source, target, stats, exclusive);
      });
    }),
  );
  if (!error) return;
  if (opened) yield* attempt(call('unlink', to));
  throw retell(error, 'copyfile', from, to);
}
