// node:fs functions that make several system calls are made as those calls: the bugs live between them.
import { isCount, type Options, type Path, readOptions, readPath } from './split/arguments.ts';
import { copyFile, isCopyMode } from './split/copy-file.ts';
import { cpNatively } from './split/cp-native.ts';
import { makeTree } from './split/mkdir.ts';
import { call, type Program, type Style, withFile } from './split/program.ts';
import { readFile } from './split/read-file.ts';
import { listTree } from './split/readdir.ts';
import { realpath } from './split/realpath.ts';
import { readRmOptions, remove } from './split/rm.ts';
import { removeNatively } from './split/rm-native.ts';
import { removeIfFolder } from './split/rmdir.ts';
import { runningNode } from './split/running-node.ts';
import { isWritable, writeFile } from './split/write-file.ts';
import type { NodeCall } from './steps.ts';

/**
 * - A program: we make its calls.
 * - `delegates`: Node's own code makes them through the public functions, where each becomes a step.
 * - Undefined: it is one step, because it is one system call or a form that we cannot take apart.
 */
export type Split = Program | 'delegates' | undefined;

interface Form {
  args: readonly unknown[];
  style: Style;
  /** The first argument, if it is a valid path. */
  path: Path | undefined;
  /** The same, or a descriptor in the form that the style takes. */
  file: Path | number | undefined;
  leaveToNode: () => unknown;
}

function splitWrite({ file, args: [, data, given], style }: Form, usualFlag: string): Split {
  if (style === 'callback') return 'delegates';
  const options = readOptions(given);
  if (file === undefined || !options || !isWritable(data, style)) return undefined;
  return writeFile(file, data, options, style, usualFlag);
}

/** Listings and paths may also be asked for as bytes. */
function readNameOptions(given: unknown): Options | undefined {
  if (given === 'buffer') return { encoding: given as BufferEncoding };
  return (given as { encoding?: string } | undefined)?.encoding === 'buffer' ? (given as Options) : readOptions(given);
}

function isRecursive(options: unknown): boolean {
  return Boolean((options as Options | null | undefined)?.recursive);
}

let removesAsScript = false;

/** Has `rmSync` make the calls of Node 20's on every version, as traces without ranks have them. */
export function setRemovesAsScript(value: boolean): void {
  removesAsScript = value;
}

const SPLITS: Record<string, (form: Form) => Split> = {
  writeFile: (form) => splitWrite(form, 'w'),
  appendFile: (form) => splitWrite(form, 'a'),

  readFile({ file, args, style }: Form): Split {
    const options = readOptions(args[1]);
    if (options?.flag === '' && style !== 'promise') return undefined;
    return options && file !== undefined ? readFile(file, options, style) : undefined;
  },

  truncate({ path, args: [file, length = 0], style }: Form): Split {
    if (style === 'sync' || (style === 'callback' && typeof file === 'number')) return 'delegates';
    if (!path || !Number.isSafeInteger(length)) return undefined;
    return withFile(path, 'r+', undefined, (fd) => call('ftruncate', fd, length));
  },

  copyFile({ path, args }: Form): Split {
    const [to, mode] = [readPath(args[1]), args[2] ?? 0];
    return path && to && isCopyMode(mode) ? copyFile(path, to, mode as number) : undefined;
  },

  cp({ path, args, style, leaveToNode }: Form): Split {
    if (style !== 'sync' || !runningNode.hasNativeCpSync()) {
      return runningNode.loadedBeforeUs('cp/cp') ? undefined : 'delegates';
    }
    const to = readPath(args[1]);
    return typeof path === 'string' && typeof to === 'string' ? cpNatively(path, to, args[2], leaveToNode) : undefined;
  },

  mkdir({ path, args, style }: Form): Split {
    if (!path || !isRecursive(args[1])) return undefined;
    const { recursive, mode } = args[1] as Options;
    if (mode === null && style !== 'promise') return undefined;
    return readOptions({ recursive, mode }) && makeTree(path, mode ?? 0o777, style);
  },

  rm({ path, args, style, leaveToNode }: Form): Split {
    if (style === 'sync' && !runningNode.hasNativeRmSync()) {
      return runningNode.loadedBeforeUs('rimraf') ? undefined : 'delegates';
    }
    const options = readRmOptions(args[1]);
    if (!path || !options) return undefined;
    const isNative = style === 'sync' && !(removesAsScript && options.maxRetries === 0);
    return isNative ? removeNatively(path, args[0], options, leaveToNode) : remove(path, options);
  },

  rmdir({ path, args, style }: Form): Split {
    if (!path || !isRecursive(args[1]) || !runningNode.hasRecursiveRmdir()) return undefined;
    const options = readRmOptions({ ...(args[1] as object), force: false });
    return options && removeIfFolder(path, options, style);
  },

  readdir({ path, args, style }: Form): Split {
    const options = isRecursive(args[1]) ? readOptions(args[1]) : undefined;
    return options && typeof path === 'string' ? listTree(path, options, style) : undefined;
  },

  realpath({ path, args, style }: Form): Split {
    const options = readNameOptions(args[1]);
    if (style === 'promise') return undefined;
    // Left as one step, the callback form would wait for ever behind itself.
    if (!path || !options) return style === 'callback' ? 'delegates' : undefined;
    return realpath(String(args[0] instanceof Uint8Array ? args[0] : path), options);
  },
};

/** `leaveToNode` makes a synchronous call as one step, for a program that finds a case it cannot follow. */
export function splitCall({ name, args, fd }: NodeCall, style: Style, leaveToNode: () => unknown): Split {
  const split = SPLITS[name];
  if (!split) return undefined;
  const path = readPath(args[0]);
  const takesDescriptor = (style === 'promise') !== isCount(args[0]);
  return split({ args, style, path, file: path ?? (takesDescriptor ? fd : undefined), leaveToNode });
}

/** For a call that is not split: a name that is not mistaken for one system call's. */
export function nameAsOneStep({ name, args }: NodeCall): string {
  const isTree = (name === 'readdir' || name === 'mkdir' || name === 'rmdir') && isRecursive(args[1]);
  return isTree ? `${name}Recursive` : name;
}

/** On some versions Node does all of a recursive readdir, and calls back or throws, before it returns. */
export function callsBackAtOnce({ name }: NodeCall): boolean {
  return name === 'readdir' && !runningNode.hasNewRecursiveReaddir();
}
