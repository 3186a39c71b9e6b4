// The system calls of x86-64 that can touch a file, and where each has its paths.
import type { Op } from '../../calls/call.ts';
import type { Trap } from './filter.ts';

/** Indexes are of the call's arguments. */
export interface Operand {
  /** A descriptor: the subject itself, or the folder that `path` starts from. */
  fd?: number;
  path?: number;
  /** Whether a link at the end is followed; or the argument with AT_ flags that says. */
  follows?: boolean | { unlessFlagIn: number } | { ifFlagIn: number };
}

export interface FileCall {
  name: string;
  op: Op;
  /** The one that it changes, if only one, comes last. */
  operands: Operand[];
  /** The argument with an open's flags. */
  flags?: number;
  /** The argument that points to its result: a `struct stat`, or for statx that call's own. */
  stats?: number;
}

const fd = (index: number): Operand => ({ fd: index });
const path = (index: number): Operand => ({ path: index, follows: true });
const entry = (index: number): Operand => ({ path: index });
const at = (index: number, follows?: Operand['follows']): Operand => ({ fd: index, path: index + 1, follows });

function call(name: string, op: Op, ...operands: Operand[]): FileCall {
  return { name, op, operands };
}

export const [OPEN_HOW, CREAT, MMAP, FCNTL, FLOCK, STATX, UNLINKAT] = [437, 85, 9, 72, 73, 332, 263];
const FSTATAT = 262;

export const FILE_CALLS: Record<number, FileCall> = {
  0: call('read', 'read', fd(0)),
  1: call('write', 'write', fd(0)),
  2: { ...call('open', 'open', path(0)), flags: 1 },
  3: call('close', 'close', fd(0)),
  4: { ...call('stat', 'stat', path(0)), stats: 1 },
  5: { ...call('fstat', 'stat', fd(0)), stats: 1 },
  6: { ...call('lstat', 'stat', entry(0)), stats: 1 },
  8: call('lseek', 'read', fd(0)),
  [MMAP]: call('mmap', 'read', fd(4)),
  17: call('read', 'read', fd(0)),
  18: call('write', 'write', fd(0)),
  19: call('readv', 'read', fd(0)),
  20: call('writev', 'write', fd(0)),
  21: call('access', 'access', path(0)),
  // dup2 and dup3 close their target.
  33: call('close', 'close', fd(1)),
  292: call('close', 'close', fd(1)),
  40: call('sendfile', 'write', fd(1), fd(0)),
  [FCNTL]: call('fcntl', 'lock', fd(0)),
  [FLOCK]: call('flock', 'lock', fd(0)),
  74: call('fsync', 'sync', fd(0)),
  75: call('fdatasync', 'sync', fd(0)),
  76: call('truncate', 'truncate', path(0)),
  77: call('ftruncate', 'truncate', fd(0)),
  78: call('readdir', 'list', fd(0)),
  80: call('chdir', 'access', path(0)),
  82: call('rename', 'rename', entry(0), entry(1)),
  83: call('mkdir', 'mkdir', entry(0)),
  84: call('rmdir', 'rmdir', entry(0)),
  [CREAT]: call('open', 'open', path(0)),
  86: call('link', 'link', entry(0), entry(1)),
  87: call('unlink', 'unlink', entry(0)),
  88: call('symlink', 'symlink', entry(1)),
  89: call('readlink', 'readlink', entry(0)),
  90: call('chmod', 'chmod', path(0)),
  91: call('fchmod', 'chmod', fd(0)),
  92: call('chown', 'chmod', path(0)),
  93: call('fchown', 'chmod', fd(0)),
  94: call('lchown', 'chmod', entry(0)),
  132: call('utimes', 'utimes', path(0)),
  133: call('mknod', 'mkdir', entry(0)),
  188: call('setxattr', 'chmod', path(0)),
  189: call('setxattr', 'chmod', entry(0)),
  190: call('setxattr', 'chmod', fd(0)),
  191: call('getxattr', 'read', path(0)),
  192: call('getxattr', 'read', entry(0)),
  193: call('getxattr', 'read', fd(0)),
  194: call('listxattr', 'read', path(0)),
  195: call('listxattr', 'read', entry(0)),
  196: call('listxattr', 'read', fd(0)),
  197: call('removexattr', 'chmod', path(0)),
  198: call('removexattr', 'chmod', entry(0)),
  199: call('removexattr', 'chmod', fd(0)),
  217: call('readdir', 'list', fd(0)),
  235: call('utimes', 'utimes', path(0)),
  257: { ...call('open', 'open', at(0, true)), flags: 2 },
  258: call('mkdir', 'mkdir', at(0)),
  259: call('mknod', 'mkdir', at(0)),
  260: call('chown', 'chmod', at(0, { unlessFlagIn: 4 })),
  261: call('utimes', 'utimes', at(0, true)),
  [FSTATAT]: { ...call('stat', 'stat', at(0, { unlessFlagIn: 3 })), stats: 2 },
  [UNLINKAT]: call('unlink', 'unlink', at(0)),
  264: call('rename', 'rename', at(0), at(2)),
  265: call('link', 'link', at(0, { ifFlagIn: 4 }), at(2)),
  266: call('symlink', 'symlink', at(1)),
  267: call('readlink', 'readlink', at(0)),
  268: call('chmod', 'chmod', at(0, true)),
  269: call('access', 'access', at(0, true)),
  275: call('splice', 'write', fd(0), fd(2)),
  280: call('utimes', 'utimes', at(0, { unlessFlagIn: 3 })),
  285: call('fallocate', 'truncate', fd(0)),
  295: call('readv', 'read', fd(0)),
  296: call('writev', 'write', fd(0)),
  316: call('rename', 'rename', at(0), at(2)),
  326: call('copy_file_range', 'write', fd(0), fd(2)),
  327: call('readv', 'read', fd(0)),
  328: call('writev', 'write', fd(0)),
  [STATX]: { ...call('stat', 'stat', at(0, { unlessFlagIn: 2 })), stats: 4 },
  [OPEN_HOW]: { ...call('open', 'open', at(0, true)), flags: 2 },
  439: call('access', 'access', at(0, { unlessFlagIn: 3 })),
  452: call('chmod', 'chmod', at(0, { unlessFlagIn: 3 })),
};

/** They do not return if they succeed, so only a search takes them for calls on a file. */
export const EXEC_CALLS: Record<number, FileCall> = {
  59: call('exec', 'read', path(0)),
  322: call('exec', 'read', at(0, { unlessFlagIn: 4 })),
};

export const LOCK_COMMANDS: Record<number, string> = {
  5: 'F_GETLK',
  6: 'F_SETLK',
  7: 'F_SETLKW',
  36: 'F_OFD_GETLK',
  37: 'F_OFD_SETLK',
  38: 'F_OFD_SETLKW',
};

const SEEK_END = 2;
/** Only the loader, for its libraries, asks for MAP_DENYWRITE. */
const ANONYMOUS_OR_LIBRARY = 0x20 | 0x800;

const NARROWED: Trap[] = [
  { number: 8, argument: 2, oneOf: [SEEK_END] },
  { number: MMAP, argument: 3, noneOfBits: ANONYMOUS_OR_LIBRARY },
  { number: FCNTL, argument: 1, oneOf: Object.keys(LOCK_COMMANDS).map(Number) },
];

/** Its calls would not pass the filter, so it is answered with ENOSYS, and programs do without. */
export const IO_URING_SETUP = 425;

function trapOf(number: number): Trap {
  return NARROWED.find((trap) => typeof trap === 'object' && trap.number === number) ?? number;
}

export const FILE_TRAPS: Trap[] = [...Object.keys(FILE_CALLS).map(Number).map(trapOf), IO_URING_SETUP];

/** The commonest calls on descriptors. They need not stop a process that has none in the folder. */
const COMMON = [0, 3, 5, 8, MMAP, 17, 217, FSTATAT];
export const DESCRIPTOR_TRAPS: Trap[] = COMMON.map(trapOf);

/** All the rest. With AT_EMPTY_PATH, fstatat is the C library's fstat. */
export const PATH_TRAPS: Trap[] = [
  ...FILE_TRAPS.filter((trap) => !DESCRIPTOR_TRAPS.includes(trap)),
  { number: FSTATAT, argument: 3, noneOfBits: 0x1000 },
];
