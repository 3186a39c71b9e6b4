// cpSync where it is partly C++. Only the copy of a file to a file is written out.
import { constants, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { readOverDefaults } from './arguments.ts';
import { copyFile, isCopyMode } from './copy-file.ts';
import { refusal, retellAsCpp } from './errors.ts';
import { attempt, call, type Program } from './program.ts';
import { runningNode } from './running-node.ts';

const DEFAULTS = {
  dereference: false,
  errorOnExist: false,
  force: true,
  preserveTimestamps: false,
  recursive: false,
  verbatimSymlinks: false,
};

type CpOptions = typeof DEFAULTS & { mode?: number; filter?: unknown };

function* copyTimes(from: string, to: string): Program<void> {
  const { atime, mtime } = yield* call<Stats>('stat', from);
  yield* call('utimes', to, atime, mtime);
}

/** If someone else makes the target in between, theirs is kept. */
function* overwrite(from: string, to: string): Program<void> {
  const removed = yield* attempt(call('unlink', to));
  if (removed.error && removed.code !== 'ENOENT') throw retellAsCpp(removed.error, 'unlink', to);
  const copied = yield* attempt(copyFile(from, to, constants.COPYFILE_EXCL));
  if (copied.error && copied.code !== 'EEXIST') throw retellAsCpp(copied.error, 'cp', to);
}

function* copy(from: string, to: string, options: CpOptions, leaveToNode: () => unknown): Program {
  const { mode = 0, force, errorOnExist, preserveTimestamps } = options;
  const look = options.dereference ? 'stat' : 'lstat';
  const { value: source } = yield* attempt(call<Stats>(look, from));
  if (!source?.isFile()) return leaveToNode();
  const found = yield* attempt(call<Stats>(look, to));
  const target = found.value;
  const natively = target && force && runningNode.cpSyncOverwritesNatively();
  const isPlain = found.error
    ? found.code === 'ENOENT' && (yield* attempt(call<Stats>('stat', dirname(to)))).value?.isDirectory()
    : found.value.isFile() && found.value.ino !== source.ino && !(natively && mode !== 0);
  if (!isPlain) return leaveToNode();

  if (target && !force) {
    if (!errorOnExist) return;
    const info = { code: 'EEXIST', message: `${to} already exists`, syscall: 'cp', path: to };
    throw refusal('ERR_FS_CP_EEXIST', 'Target already exists', info);
  }
  if (natively) {
    yield* overwrite(from, to);
  } else {
    if (target) yield* call('unlink', to);
    yield* copyFile(from, to, mode);
  }
  if (preserveTimestamps) {
    if ((source.mode & 0o200) === 0) yield* call('chmod', to, source.mode | 0o200);
    yield* copyTimes(from, to);
  }
  yield* call('chmod', to, source.mode);
}

/** `leaveToNode` makes the whole call as one step. It is used only while nothing has been changed. */
export function cpNatively(from: string, to: string, given: unknown, leaveToNode: () => unknown): Program | undefined {
  const options = readOverDefaults<CpOptions>(given, DEFAULTS);
  if (!options || options.filter !== undefined || !isCopyMode(options.mode ?? 0)) return undefined;
  if ((options.dereference && options.verbatimSymlinks) || to.endsWith('/')) return undefined;
  return copy(from, to, options, leaveToNode);
}
