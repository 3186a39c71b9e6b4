import type { Stats } from 'node:fs';
import type { Options } from './arguments.ts';
import { throwIfAborted } from './errors.ts';
import { call, type Program, type Style, withFile } from './program.ts';

const CHUNK_BYTES = 64 * 1024;

/** Reads `size` bytes, or with a size of 0 up to the end. */
export function* readAll(fd: number, size: number, signal?: AbortSignal): Program<Buffer> {
  const chunks: Buffer[] = [];
  for (let total = 0; size === 0 || total < size; ) {
    throwIfAborted(signal);
    const chunk = Buffer.allocUnsafe(size === 0 ? CHUNK_BYTES : size - total);
    const count = yield* call<number>('read', fd, chunk, 0, chunk.length, null);
    if (count === 0) break;
    chunks.push(chunk.subarray(0, count));
    total += count;
  }
  return Buffer.concat(chunks);
}

export function* readFile(file: unknown, options: Options, style: Style): Program {
  const { encoding, flag } = options;
  const signal = style === 'sync' ? undefined : options.signal;
  throwIfAborted(signal);
  return yield* withFile(
    file,
    style === 'promise' ? flag || 'r' : (flag ?? 'r'),
    undefined,
    function* (fd: number): Program {
      const skipsStat = style === 'sync' && (encoding === 'utf8' || encoding === 'utf-8');
      const stats = skipsStat ? undefined : yield* call<Stats>('fstat', fd);
      const bytes = yield* readAll(fd, stats?.isFile() ? stats.size : 0, signal);
      return encoding ? bytes.toString(encoding) : bytes;
    },
  );
}
