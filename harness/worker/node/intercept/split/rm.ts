// Asynchronous rm, as Node does it. Its own would wait to retry on a timer that the explorer cannot hold.
import type { Stats } from 'node:fs';
import { childOf, type Path, readOverDefaults } from './arguments.ts';
import { refusal } from './errors.ts';
import { attempt, call, type Program, tolerate, wait } from './program.ts';

const DEFAULTS = { force: false, recursive: false, maxRetries: 0, retryDelay: 100 };

export type RmOptions = typeof DEFAULTS;

export const WORTH_RETRYING = ['EBUSY', 'EMFILE', 'ENFILE', 'ENOTEMPTY', 'EPERM'];

export function readRmOptions(value: unknown): RmOptions | undefined {
  return readOverDefaults(value, DEFAULTS);
}

function* removeFolder(path: Path, options: RmOptions, earlier: Error | undefined): Program<void> {
  const removed = yield* attempt(call('rmdir', path));
  if (!removed.error) return;
  if (removed.code === 'ENOTDIR') {
    if (earlier) throw earlier;
    return;
  }
  if (!['ENOTEMPTY', 'EEXIST', 'EPERM'].includes(removed.code)) throw removed.error;
  // Node starts on all the entries at once, so one that fails does not spare the others.
  let failure: Error | undefined;
  for (const name of yield* call<Buffer[]>('readdir', path, 'buffer')) {
    const { error } = yield* attempt(removeTree(childOf(path, name), options));
    failure ??= error;
  }
  if (failure) throw failure;
  yield* call('rmdir', path);
}

function* removeOnce(path: Path, options: RmOptions): Program<void> {
  const found = yield* attempt(call<Stats>('lstat', path));
  if (found.error && found.code === 'ENOENT') return;
  if (found.value?.isDirectory()) return yield* removeFolder(path, options, undefined);
  const removed = yield* attempt(call('unlink', path));
  if (!removed.error) return;
  if (removed.code !== 'EISDIR' && removed.code !== 'EPERM') throw removed.error;
  yield* removeFolder(path, options, removed.error);
}

export function* removeTree(path: Path, options: RmOptions): Program<void> {
  for (let retries = 1; ; retries++) {
    const result = yield* attempt(removeOnce(path, options));
    if (!result.error || result.code === 'ENOENT') return;
    if (!WORTH_RETRYING.includes(result.code) || retries > options.maxRetries) throw result.error;
    yield* wait(new Promise((done) => setTimeout(done, retries * options.retryDelay)));
  }
}

export function isAFolder(path: unknown): Error {
  const info = { code: 'EISDIR', message: 'is a directory', syscall: 'rm', path: String(path) };
  return refusal('ERR_FS_EISDIR', 'Path is a directory', info);
}

export function* remove(path: Path, options: RmOptions): Program<void> {
  const stats = yield* tolerate(call<Stats>('lstat', path), ...(options.force ? ['ENOENT'] : []));
  if (stats?.isDirectory() && !options.recursive) throw isAFolder(path);
  yield* removeTree(path, options);
}
