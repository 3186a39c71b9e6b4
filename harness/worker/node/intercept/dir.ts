// opendir as two steps: it opens the folder, and the first read lists it.
import { constants, type Dir, type Dirent } from 'node:fs';
import type { Api, Fn } from './drive.ts';
import { findOrigin } from './origin.ts';
import { describeCall, isTapped, type NodeCall, runStep } from './steps.ts';
import { stepAsync, stepWithCallback, type Wrapper } from './wrap.ts';

function asOpen(call: NodeCall): NodeCall {
  return { ...call, name: 'open', args: [call.args[0], constants.O_RDONLY] };
}

function pathOf({ parentPath, name }: Dirent): string {
  return `${parentPath}/${name}`;
}

/** Sorted, since the filesystem's own order differs from one schedule to the next. A folder precedes its contents. */
function drain(dir: Dir, readSync: Fn): Dirent[] {
  const entries: Dirent[] = [];
  for (let entry = readSync.call(dir); entry; entry = readSync.call(dir)) entries.push(entry as Dirent);
  return entries.sort((a, b) => (pathOf(a) < pathOf(b) ? -1 : 1));
}

function watchDir(dir: Dir, opened: NodeCall): Dir {
  const methods = dir as unknown as Api;
  const { read, readSync } = methods as Record<'read' | 'readSync', Fn>;
  const name = (opened.args[1] as { recursive?: unknown } | null | undefined)?.recursive
    ? 'readdirRecursive'
    : 'readdir';
  const call = { ...opened, name };
  let entries: Dirent[] | undefined;
  let isClosed = false;

  const next = (): unknown => {
    if (isClosed) return readSync.call(dir);
    entries ??= isTapped() ? runStep(call, () => drain(dir, readSync)) : drain(dir, readSync);
    return entries.shift() ?? null;
  };
  const nextLater = async (): Promise<unknown> => next();
  async function* iterate(): AsyncGenerator<unknown> {
    try {
      for (let entry = await nextLater(); entry; entry = await nextLater()) yield entry;
    } finally {
      await dir.close();
    }
  }
  const replacements: Api = {
    readSync: next,
    read(...args: unknown[]): unknown {
      const [callback] = args;
      if (isClosed || (callback !== undefined && typeof callback !== 'function')) return read.apply(dir, args);
      if (!callback) return nextLater();
      return void nextLater().then(
        (entry) => process.nextTick(callback, null, entry),
        (error) => process.nextTick(callback, error),
      );
    },
    entries: iterate,
    [Symbol.asyncIterator]: iterate,
  };
  for (const key of ['close', 'closeSync', Symbol.asyncDispose]) {
    const original = methods[key];
    if (!original) continue;
    replacements[key] = (...args: unknown[]): unknown => {
      const result = original.apply(dir, args);
      isClosed = true;
      return result;
    };
  }
  for (const key of Reflect.ownKeys(replacements)) {
    Object.defineProperty(dir, key, { value: replacements[key], writable: true, configurable: true });
  }
  return dir;
}

export const wrapOpendirSync: Wrapper = (name, original) =>
  function (...args: unknown[]): unknown {
    const call = describeCall(name, args);
    const open = (): Dir => original.apply(this, args) as Dir;
    return call ? watchDir(runStep(asOpen(call), open), call) : open();
  };

export const wrapOpendir: Wrapper = (name, original) =>
  function (...all: unknown[]): unknown {
    const [args, callback] = [all.slice(0, -1), all.at(-1)];
    const call = typeof callback === 'function' ? describeCall(name, args) : undefined;
    if (!call) return original.apply(this, all);
    return stepWithCallback(
      { ...asOpen(call), origin: findOrigin() },
      (finish) => original.call(this, ...args, finish),
      (error, dir) => (error ? (callback as Fn)(error) : (callback as Fn)(null, watchDir(dir as Dir, call))),
    );
  };

export const wrapOpendirPromise: Wrapper = (name, original) =>
  function (...args: unknown[]): unknown {
    const call = describeCall(name, args);
    const open = (): unknown => original.apply(this, args);
    return call ? stepAsync(asOpen(call), open).then((dir) => watchDir(dir as Dir, call)) : open();
  };
