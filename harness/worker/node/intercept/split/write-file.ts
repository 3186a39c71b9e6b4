import type { Options } from './arguments.ts';
import { throwIfAborted } from './errors.ts';
import { attempt, call, type Program, type Style, wait, withFile } from './program.ts';

type Chunks = Iterable<unknown> | AsyncIterable<unknown>;

function toBytes(data: unknown, { encoding }: Options): Buffer {
  if (ArrayBuffer.isView(data)) return Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  return Buffer.from(data as string, encoding || 'utf8');
}

export function* writeAll(fd: number, bytes: Buffer, signal?: AbortSignal): Program<void> {
  for (let done = 0; done < bytes.length; ) {
    throwIfAborted(signal);
    done += yield* call<number>('write', fd, bytes, done, bytes.length - done, null);
  }
}

async function* iterate(chunks: Chunks): AsyncGenerator<unknown> {
  for await (const chunk of chunks) yield chunk;
}

/** Waiting for a chunk is no step, so the source may make calls of its own. */
function* writeChunks(fd: number, chunks: Chunks, options: Options): Program<void> {
  const source = iterate(chunks);
  try {
    for (let next = yield* wait(source.next()); !next.done; next = yield* wait(source.next())) {
      throwIfAborted(options.signal);
      yield* writeAll(fd, toBytes(next.value, options));
      throwIfAborted(options.signal);
    }
  } finally {
    yield* attempt(wait(source.return(undefined)));
  }
}

function isWhole(data: unknown): boolean {
  return typeof data === 'string' || ArrayBuffer.isView(data);
}

export function isWritable(data: unknown, style: Style): boolean {
  if (isWhole(data)) return true;
  const chunks = data as Partial<Iterable<unknown> & AsyncIterable<unknown>> | null | undefined;
  return style === 'promise' && typeof (chunks?.[Symbol.asyncIterator] ?? chunks?.[Symbol.iterator]) === 'function';
}

/** For the sync and promise styles. */
export function* writeFile(
  file: unknown,
  data: unknown,
  options: Options,
  style: Style,
  usualFlag: string,
): Program<void> {
  const signal = style === 'sync' ? undefined : options.signal;
  // Node ignores `flush` for a FileHandle, and on its fast path for text.
  const isText = typeof data === 'string' && (options.encoding === 'utf8' || options.encoding === 'utf-8');
  const flushes = options.flush && !(style === 'sync' ? isText : typeof file === 'number');
  throwIfAborted(signal);
  yield* withFile(file, options.flag || usualFlag, options.mode, function* (fd: number): Program<void> {
    throwIfAborted(signal);
    yield* isWhole(data) ? writeAll(fd, toBytes(data, options), signal) : writeChunks(fd, data as Chunks, options);
    if (flushes) yield* call('fsync', fd);
  });
}
