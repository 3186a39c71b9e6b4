// rmSync where it is C++: std::filesystem's remove and remove_all, as libstdc++ has them.
import type { Dirent, Stats } from 'node:fs';
import { childOf, type Path } from './arguments.ts';
import { retellAsCpp } from './errors.ts';
import { attempt, call, type Program } from './program.ts';
import { isAFolder, type RmOptions, WORTH_RETRYING } from './rm.ts';
import { runningNode } from './running-node.ts';

function* empty(folder: Path): Program<void> {
  for (const entry of yield* call<Dirent[]>('readdir', folder, { encoding: 'buffer', withFileTypes: true })) {
    const path = childOf(folder, Buffer.from(entry.name));
    if (entry.isDirectory()) yield* empty(path);
    yield* call(entry.isDirectory() ? 'rmdir' : 'unlink', path);
  }
}

function* removeOnce(path: Path, emptyFirst: boolean): Program<void> {
  if (emptyFirst) {
    const emptied = yield* attempt(empty(path));
    if (emptied.error && emptied.code !== 'ENOTDIR') throw emptied.error;
  }
  const removed = yield* attempt(call('unlink', path));
  if (!removed.error) return;
  if (removed.code !== 'EISDIR' && removed.code !== 'EPERM') throw removed.error;
  yield* call('rmdir', path);
}

/** `leaveToNode` makes the whole call as one step. It is used only while nothing has been changed. */
export function* removeNatively(path: Path, given: unknown, options: RmOptions, leaveToNode: () => unknown): Program {
  if (!options.force || !options.recursive) {
    const stats = yield* call<Stats | undefined>('lstat', path, { throwIfNoEntry: !options.force });
    if (stats?.isDirectory() && !options.recursive) throw isAFolder(given);
  }
  const found = yield* attempt(call<Stats>('lstat', path));
  if (found.error) return found.code === 'ENOENT' || found.code === 'ENOTDIR' ? undefined : leaveToNode();
  const isFolder = found.value.isDirectory();
  if ((isFolder && !options.recursive) || (found.value.isSymbolicLink() && !runningNode.rmSyncSeesLinks())) {
    return leaveToNode();
  }
  for (let retries = 1; ; retries++) {
    const result = yield* attempt(removeOnce(path, isFolder));
    // An entry that someone else removed first ends it, with the rest left in place.
    if (!result.error || result.code === 'ENOENT') return;
    if (!WORTH_RETRYING.includes(result.code) || retries > options.maxRetries)
      throw retellAsCpp(result.error, 'rm', path);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, retries * options.retryDelay);
  }
}
