// node:fs functions that make several system calls, written out as those calls: the bugs live between them.
import { constants, type Stats } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { codeOf } from '../../support/errors.ts';

/** Yields single node:fs calls, as a name and arguments, and is given their results. */
export type Program<T = unknown> = Generator<[name: string, ...args: unknown[]], T, unknown>;

interface Options {
  encoding?: BufferEncoding | null;
  flag?: string | number;
  mode?: string | number;
  flush?: boolean;
  signal?: AbortSignal;
  recursive?: boolean;
  force?: boolean;
  maxRetries?: number;
}

const CHUNK_BYTES = 64 * 1024;

function* call<T = void>(name: string, ...args: unknown[]): Program<T> {
  return (yield [name, ...args]) as T;
}

/** Gives undefined for a failure with one of `codes`. */
function* tolerate<T>(program: Program<T>, ...codes: string[]): Program<{ value: T } | undefined> {
  try {
    return { value: yield* program };
  } catch (error) {
    if (codes.includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

function* withFile<T>(file: unknown, flag: unknown, mode: unknown, use: (fd: number) => Program<T>): Program<T> {
  const given = typeof file === 'number' ? file : (file as { fd?: number }).fd;
  if (given !== undefined) return yield* use(given);
  const fd = yield* call<number>('open', file, flag, mode ?? 0o666);
  try {
    return yield* use(fd);
  } finally {
    yield* call('close', fd);
  }
}

function* writeAll(fd: number, bytes: Buffer, flush = false): Program<void> {
  for (let done = 0; done < bytes.length; ) {
    done += yield* call<number>('write', fd, bytes, done, bytes.length - done, null);
  }
  if (flush) yield* call('fsync', fd);
}

/** Reads `size` bytes, or with a size of 0 up to the end. */
function* readAll(fd: number, size: number): Program<Buffer> {
  const chunks: Buffer[] = [];
  for (let total = 0; size === 0 || total < size; ) {
    const chunk = Buffer.allocUnsafe(size === 0 ? CHUNK_BYTES : size - total);
    const count = yield* call<number>('read', fd, chunk, 0, chunk.length, null);
    if (count === 0) break;
    chunks.push(chunk.subarray(0, count));
    total += count;
  }
  return Buffer.concat(chunks);
}

function readFile(file: unknown, { encoding, flag = 'r' }: Options, sync: boolean): Program {
  return withFile(file, flag, undefined, function* (fd: number): Program {
    const skipsStat = sync && (encoding === 'utf8' || encoding === 'utf-8'); // as Node does
    const stats = skipsStat ? undefined : yield* call<Stats>('fstat', fd);
    const bytes = yield* readAll(fd, stats?.isFile() ? stats.size : 0);
    return encoding ? bytes.toString(encoding) : bytes;
  });
}

function writeFile(file: unknown, data: unknown, options: Options, defaultFlag: string): Program | undefined {
  let bytes: Buffer;
  if (typeof data === 'string') bytes = Buffer.from(data, options.encoding ?? 'utf8');
  else if (ArrayBuffer.isView(data)) bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  else return undefined;
  return withFile(file, options.flag || defaultFlag, options.mode, (fd) => writeAll(fd, bytes, options.flush));
}

function copyFile(from: unknown, to: unknown, mode: number): Program {
  const flag = constants.O_WRONLY | constants.O_CREAT | (mode & constants.COPYFILE_EXCL ? constants.O_EXCL : 0);
  return withFile(from, 'r', undefined, function* (source: number): Program {
    const stats = yield* call<Stats>('fstat', source);
    return yield* withFile(to, flag, stats.mode, function* (destination: number): Program<void> {
      if (!(flag & constants.O_EXCL)) {
        const existing = yield* call<Stats>('fstat', destination);
        if (existing.dev === stats.dev && existing.ino === stats.ino) return;
        yield* call('ftruncate', destination, 0);
      }
      yield* call('fchmod', destination, stats.mode);
      if (stats.size > 0) yield* writeAll(destination, yield* readAll(source, stats.size));
    });
  });
}

/** Returns the first directory made, as Node does. */
function* makeTree(path: string, mode: unknown): Program<string | undefined> {
  try {
    yield* call('mkdir', path, mode);
    return resolve(path);
  } catch (error) {
    if (codeOf(error) === 'ENOENT' && dirname(path) !== path) {
      const first = yield* makeTree(dirname(path), mode);
      const last = yield* makeTree(path, mode);
      return first ?? last;
    }
    if (codeOf(error) === 'EEXIST' && (yield* call<Stats>('stat', path)).isDirectory()) return undefined;
    throw error;
  }
}

function* removeTree(path: string): Program<void> {
  const stats = yield* tolerate(call<Stats>('lstat', path), 'ENOENT');
  if (!stats) return;
  if (!stats.value.isDirectory()) return void (yield* tolerate(call('unlink', path), 'ENOENT'));
  if (yield* tolerate(tolerate(call('rmdir', path), 'ENOENT'), 'ENOTEMPTY', 'EEXIST')) return;
  const names = yield* tolerate(call<string[]>('readdir', path), 'ENOENT');
  for (const name of names?.value ?? []) yield* removeTree(join(path, name));
  yield* tolerate(call('rmdir', path), 'ENOENT');
}

function* remove(path: string, { force, recursive }: Options): Program<void> {
  if (!force || !recursive) {
    const stats = yield* tolerate(call<Stats>('lstat', path), ...(force ? ['ENOENT'] : []));
    if (stats?.value.isDirectory() && !recursive) {
      const message = `Path is a directory: rm returned EISDIR (is a directory) ${path}`;
      throw Object.assign(new Error(message), { code: 'ERR_FS_EISDIR', syscall: 'rm', path });
    }
  }
  yield* removeTree(path);
}

function optionsOf(value: unknown): Options {
  return typeof value === 'string' ? { encoding: value as BufferEncoding } : ((value ?? {}) as Options);
}

/** The calls that `name(...args)` consists of. Undefined if it is one call, or a form that is left to Node as one step. */
export function splitCall(name: string, args: readonly unknown[], sync: boolean): Program | undefined {
  const [file, second, third] = args;
  const writes = name === 'writeFile' || name === 'appendFile';
  const options = optionsOf(writes ? third : second);
  if (options.signal?.aborted || options.maxRetries) return undefined;
  if (writes) return writeFile(file, second, options, name === 'writeFile' ? 'w' : 'a');
  const path = file instanceof URL ? fileURLToPath(file) : String(file);
  switch (name) {
    case 'readFile':
      return readFile(file, options, sync);
    case 'truncate':
      return withFile(file, 'r+', undefined, (fd) => call('ftruncate', fd, second ?? 0));
    case 'copyFile':
      return Number(third ?? 0) > constants.COPYFILE_EXCL ? undefined : copyFile(file, second, Number(third ?? 0));
    case 'mkdir':
      return options.recursive ? makeTree(path, options.mode ?? 0o777) : undefined;
    case 'rm':
      return remove(path, options);
    case 'rmdir':
      return options.recursive ? remove(path, { recursive: true }) : undefined;
    default:
      return undefined;
  }
}
