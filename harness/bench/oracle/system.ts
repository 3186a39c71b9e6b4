import type { OpenFlags } from './program.ts';

export interface FileFacts {
  inode: number;
  isFile: boolean;
  isEmpty: boolean;
  links: number;
  /** A pause has passed since it was last modified. Asking may read a clock. */
  isOld(): boolean;
}

/** What a program runs on. Each method is one call, and gives false or undefined if that fails. */
export interface System {
  mkdir(path: string): boolean;
  rmdir(path: string): boolean;
  unlink(path: string): boolean;
  touch(path: string): boolean;
  rename(from: string, to: string): boolean;
  link(from: string, to: string): boolean;
  symlink(target: string, path: string): boolean;
  readlink(path: string): string | undefined;
  list(path: string): string[] | undefined;
  stat(path: string): FileFacts | undefined;
  lstat(path: string): FileFacts | undefined;
  /** A process has at most one file open, which the next four use. */
  open(path: string, flags: OpenFlags): boolean;
  fstat(): FileFacts | undefined;
  /** A file is a row of records of one size, so that writes overlap alike whatever the lengths of ids and pids. */
  write(record: string): boolean;
  /** The first record, or '' if there is none. */
  read(): string | undefined;
  close(): boolean;
  isAlive(pid: number): boolean;
}
