// The one vocabulary in which every part of lockrace speaks of a lock's calls.

/** What a call does, whatever it is named in node:fs or in the kernel. */
export type Op =
  | 'open'
  | 'close'
  | 'read'
  | 'write'
  | 'truncate'
  | 'sync'
  | 'stat'
  | 'access'
  | 'list'
  | 'readlink'
  | 'mkdir'
  | 'mkdtemp'
  | 'rmdir'
  | 'unlink'
  | 'rename'
  | 'link'
  | 'symlink'
  | 'utimes'
  | 'chmod'
  /** Begins to watch a path for changes, or hears of them. */
  | 'watch'
  /** Asks whether a process is alive. */
  | 'probe'
  /** Takes, frees or asks about a kernel lock. */
  | 'lock'
  /** Changes a flock from shared to exclusive or back, which lets go of it even if that fails. */
  | 'relock'
  /** A close or an exec that frees one. */
  | 'unlock'
  | 'exit'
  /** What a lock wraps in `context.step`. It may do anything, and is taken to be atomic. */
  | 'opaque'
  /** Several system calls that could not be told apart. */
  | 'compound';

export interface Call {
  op: Op;
  /** As the lock's own language has it, such as `lstat`. */
  name: string;
  /** Its paths for people, with the parts that differ between trials masked. */
  label: string;
  /** The paths that it names, relative to the trial's folder. None for a call on a descriptor. */
  paths: string[];
  /** For an open. */
  creates?: boolean;
  truncates?: boolean;
  /** For a probe. */
  pid?: number;
  /** `file:line:column` of the code that made it, or the name of the program. */
  source?: string;
}

/** node:fs's names, without `Sync`, and those that only the tracer or the explorer gives. */
const NAMES: Partial<Record<Op, string>> = {
  open: 'open',
  close: 'close',
  read: 'read readv lseek mmap getxattr listxattr',
  write: 'write writev sendfile splice copy_file_range',
  truncate: 'ftruncate fallocate',
  sync: 'fsync fdatasync',
  stat: 'stat lstat fstat',
  access: 'access statfs chdir',
  list: 'readdir',
  readlink: 'readlink realpath getcwd',
  mkdir: 'mkdir',
  mkdtemp: 'mkdtemp',
  rmdir: 'rmdir',
  unlink: 'unlink',
  rename: 'rename',
  link: 'link',
  symlink: 'symlink',
  utimes: 'utimes futimes lutimes',
  chmod: 'chmod fchmod lchmod chown fchown lchown',
  watch: 'watch events',
  lock: 'flock fcntl',
  exit: 'exit',
};

const OPS = new Map<string, Op>();
for (const [op, names] of Object.entries(NAMES)) for (const name of names.split(' ')) OPS.set(name, op as Op);

/** A function of node:fs that is not known to be one system call is taken to be several. */
export function opOf(name: string): Op {
  return OPS.get(name) ?? 'compound';
}
