// Which line of the lock made a call. Reading the stack is slow, so it is done only when asked for.
import type { AsyncLocalStorage } from 'node:async_hooks';

/** The origin of the compound call that is under way. It exists only while origins are kept. */
let inherited: AsyncLocalStorage<string> | undefined;

export function keepOrigins(keep: boolean): void {
  inherited?.disable();
  inherited = keep ? new (process.getBuiltinModule('node:async_hooks').AsyncLocalStorage)() : undefined;
}

/** Gives the calls that `action` makes, now or later, the origin of the call that they are part of. */
export function withOrigin<T>(origin: string | undefined, action: () => T): T {
  return inherited && origin ? inherited.run(origin, action) : action();
}

function readStack(): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = (_: Error, sites: NodeJS.CallSite[]): unknown => sites;
  Error.stackTraceLimit = 40;
  try {
    return new Error().stack as unknown as NodeJS.CallSite[];
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** `file:line:column` of the nearest caller that is not Node, the worker, or a wrapper of node:fs. */
export function findOrigin(): string | undefined {
  if (!inherited) return undefined;
  const sites = readStack();
  const worker = sites[0]?.getFileName();
  const site = sites.find((one) => {
    const file = one.getFileName();
    return file && file !== worker && !/^node:|[/\\](graceful-fs|fs-extra|universalify)[/\\]/.test(file);
  });
  return site ? `${site.getFileName()}:${site.getLineNumber()}:${site.getColumnNumber()}` : inherited.getStore();
}
