// A worker serves many trials. A module that keeps to the folder of its first would seem to have two leaders, or be wedged.
import { sep } from 'node:path';

interface Use {
  /** Both end in a separator. */
  first: string;
  own: string;
  inFirst?: boolean;
  inOwn?: boolean;
}

let firstDir: string | undefined;
/** Undefined while there is nothing to tell apart. */
let use: Use | undefined;

/** Call as a trial begins. */
export function forgetFolderUse(): void {
  use = undefined;
}

/** Call before somebody else's module is given `dir`. */
export function expectFolder(dir: string): void {
  firstDir ??= dir;
  if (firstDir !== dir) use ??= { first: firstDir + sep, own: dir + sep };
}

export function notePath(given: unknown, toPath: (given: unknown) => string | undefined): void {
  if (!use || use.inOwn) return;
  const path = toPath(given);
  if (path?.startsWith(use.own)) use.inOwn = true;
  else if (path?.startsWith(use.first)) use.inFirst = true;
}

/** Call when an acquire has ended. */
export function findFolderMistake(): Error | undefined {
  if (!use?.inFirst || use.inOwn) return undefined;
  return new Error(
    'the lock uses the first folder that its process was given, and not context.dir; a process serves many trials, so keep one instance for each folder',
  );
}
