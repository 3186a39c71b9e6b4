// A FileHandle's methods as steps. Its streams and readLines call these methods, so they are steps too.
import type { Api, Fn } from './drive.ts';
import { describeCall, type NodeCall } from './steps.ts';
import { stepAsync } from './wrap.ts';

/** Each method, and the call that it makes on the handle's descriptor. */
const METHODS = {
  ...Object.fromEntries('appendFile read readFile readv write writeFile writev'.split(' ').map((n) => [n, n])),
  ...Object.fromEntries('chmod chown datasync stat sync truncate utimes'.split(' ').map((n) => [n, `f${n}`])),
};

type Use = (call: NodeCall, action: () => unknown) => Promise<unknown>;

const uses = new WeakMap<object, Use>();
let keys: Record<'ref' | 'unref' | 'count', symbol> | undefined;

/** Node counts who is using a handle, under symbols that it does not export. */
function findKeys(handle: Api): NonNullable<typeof keys> {
  const symbols = [handle, Object.getPrototypeOf(handle)].flatMap(Object.getOwnPropertySymbols);
  const find = (name: string): symbol => symbols.find(({ description }) => description === name) ?? Symbol(name);
  return { ref: find('kRef'), unref: find('kUnref'), count: find('kRefs') };
}

/** The descriptor closes when its last user lets go. A step that waited for that would keep that user from its turn. */
function watchClose(handle: Api): Use {
  const { ref, unref, count } = (keys ??= findKeys(handle));
  const [close, letGo] = [handle.close as Fn, handle[unref] as Fn];
  const users = (): number => Number(handle[count]);
  let closing: Promise<unknown> | undefined;
  let lastStep: Promise<unknown> | undefined;
  let closeAtLast: (() => void) | undefined;

  const stepToClose = (action: () => unknown): Promise<unknown> => {
    const call = describeCall('close', [handle]);
    lastStep = call ? stepAsync(call, action) : Promise.resolve(action());
    return lastStep.finally(() => {
      closing = lastStep = undefined;
    });
  };
  handle.close = (): unknown => {
    if (closing) return closing;
    if (!(users() > 1)) return (closing = stepToClose(close));
    let closed: unknown;
    const letGoLast = (): unknown => {
      letGo.call(handle);
      // A stream lets go on hearing of the close, which can be before `close` has returned.
      return Promise.resolve().then(() => closed);
    };
    closing = new Promise((resolve) => (closeAtLast = (): void => resolve(stepToClose(letGoLast))));
    closed = close();
    return closing;
  };
  const release = (): void => {
    const last = users() === 1 ? closeAtLast : undefined;
    if (!last) return void letGo.call(handle);
    closeAtLast = undefined;
    last();
  };
  Object.defineProperty(handle, unref, { value: release });

  return (call, action) => {
    // Asked for after the close, so Node refuses it.
    if (lastStep) return lastStep.then(action, action);
    handle[ref]?.();
    return stepAsync(call, action).finally(() => handle[unref]?.());
  };
}

/** Older versions read such a stream in C++, unless it is asked for as bytes. */
function watchWebStream(handle: Api): void {
  const original = handle.readableWebStream as Fn;
  handle.readableWebStream = (...args: unknown[]): unknown => {
    const { type = '' } = (args[0] ?? {}) as { type?: unknown };
    const isNative = typeof type === 'string' && type !== 'bytes' && String(original).includes('FromStreamBase');
    if (!isNative || !describeCall('read', [handle])) return original.apply(handle, args);
    const bytes = (original.call(handle, { type: 'bytes' }) as ReadableStream<Uint8Array>).getReader();
    return new ReadableStream({
      async pull(controller: ReadableStreamDefaultController): Promise<void> {
        const { value } = await bytes.read();
        if (value) controller.enqueue(value.slice().buffer);
        else controller.close();
      },
      cancel: (): Promise<void> => bytes.cancel(),
    });
  };
}

export function watchHandle(handle: Api): Api {
  const use = watchClose(handle);
  uses.set(handle, use);
  for (const [method, name] of Object.entries(METHODS)) {
    const original = handle[method] as Fn;
    handle[method] = (...args: unknown[]): unknown => {
      const call = describeCall(name, [handle, ...args]);
      return call ? use(call, () => original.apply(handle, args)) : original.apply(handle, args);
    };
  }
  watchWebStream(handle);
  return handle;
}

/** A call of the promise style, whose subject may be a handle that must stay open meanwhile. */
export function stepKeepingOpen(call: NodeCall, action: () => unknown): Promise<unknown> {
  return (uses.get(call.args[0] as object) ?? stepAsync)(call, action);
}
