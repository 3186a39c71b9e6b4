// Which line of the lock made a call. Reading the stack is slow, so it is done only when asked for.

let keeping = false;
let inherited: string | undefined;

export function keepOrigins(keep: boolean): void {
  keeping = keep;
}

/** Gives the calls that `action` makes the origin of the call that they are part of. */
export function withOrigin(origin: string | undefined, action: () => void): void {
  inherited = origin;
  try {
    action();
  } finally {
    inherited = undefined;
  }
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
  if (!keeping || inherited) return inherited;
  const sites = readStack();
  const worker = sites[0]?.getFileName();
  const site = sites.find((one) => {
    const file = one.getFileName();
    return file && file !== worker && !/^node:|[/\\](graceful-fs|fs-extra|universalify)[/\\]/.test(file);
  });
  return site && `${site.getFileName()}:${site.getLineNumber()}:${site.getColumnNumber()}`;
}
