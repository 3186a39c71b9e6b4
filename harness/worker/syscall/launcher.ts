// Starts traced programs. Node cannot fork, so a stopped shell is given the filter once, and is made to fork and exec.
import { closeSync } from 'node:fs';
import { constants } from 'node:os';
import { readProc } from '../../support/process-tree.ts';
import { bringAlong } from './affinity.ts';
import { type CallSite, compileFilter, type Trap } from './filter.ts';
import {
  lastStatus,
  libc,
  NR,
  nameErrno,
  OutOfReach,
  PTRACE,
  pin,
  ptrace,
  syscall,
  wait,
  words,
  writeWord,
} from './kernel.ts';
import { poke } from './memory.ts';
import { registers } from './registers.ts';

export interface Start {
  /** The program's path. */
  file: string;
  argv: readonly string[];
  env: Record<string, string | undefined>;
}

/** Follow forks, threads, execs and the filter; and kill them all if the tracer dies. */
const OPTIONS = 0x1 | 0x2 | 0x4 | 0x8 | 0x10 | 0x20 | 0x80 | 0x10_0000;
export const AT_CALL_BOUNDARY = 0x85;
const [PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS] = [36, 38];
const CLONE_PARENT = 0x8000;
const O_CLOEXEC = 0x8_0000;
/** POSIX_SPAWN_SETSIGDEF and POSIX_SPAWN_SETSIGMASK. */
const RESET_SIGNALS = 4 | 8;
/** Room for any command and environment that the kernel would take. Only what is written is ever allotted. */
const ROOM_BYTES = 8 * 2 ** 20;
/** The shell waits on its standard input, so the programs' three descriptors are kept from here on until it is seized. */
const KEPT_FROM = 3;
const SHELL_ARGV = ['sh', '-c', 'read x'];
const ADDR_NO_RANDOMIZE = 0x4_0000;
/** read, close, fstat, pread, access, openat and newfstatat. */
const LOADERS_CALLS = [0, 3, 5, 17, 21, 257, 262];
const { SIGCHLD, SIGKILL } = constants.signals;

const REFUSED = 'in a container, allow ptrace and seccomp; under Yama, kernel.yama.ptrace_scope must be 0 or 1';

export function makePipe(): [read: number, write: number] {
  const ends = pin(8);
  const result = syscall(NR.pipe2, ends.address, O_CLOEXEC);
  if (result < 0) throw new OutOfReach(`the tracer cannot make a pipe (${nameErrno(-result)})`);
  return [ends.readInt32LE(0), ends.readInt32LE(4)];
}

function spawnShell(stdio: readonly number[], waitsOn: number): number {
  const [actions, attributes, signals, pid] = [pin(256), pin(512), pin(128).fill(255), pin(4)];
  libc.func('int posix_spawn_file_actions_init(void *)')(actions);
  const copy = libc.func('int posix_spawn_file_actions_adddup2(void *, int, int)');
  for (const [index, fd] of stdio.entries()) copy(actions, fd, KEPT_FROM + index);
  copy(actions, waitsOn, 0);
  libc.func('int posix_spawnattr_init(void *)')(attributes);
  libc.func('int posix_spawnattr_setsigdefault(void *, void *)')(attributes, signals);
  libc.func('int posix_spawnattr_setflags(void *, short)')(attributes, RESET_SIGNALS);
  const spawn = libc.func('int posix_spawn(void *, const char *, void *, void *, const char **, const char **)');
  const errno = spawn(pid, '/bin/sh', actions, attributes, [...SHELL_ARGV, null], [null]);
  if (errno !== 0) throw new OutOfReach(`the tracer cannot start /bin/sh (${nameErrno(errno)})`);
  return pid.readInt32LE(0);
}

function runToBoundary(pid: number): void {
  do {
    ptrace(PTRACE.syscall, pid);
    if (wait(pid, true) < 0 || (lastStatus() & 0xff) !== 0x7f) throw new OutOfReach("the tracer's launcher has died");
  } while (lastStatus() >> 8 !== AT_CALL_BOUNDARY);
  registers.load(pid);
}

function must(result: number, what: string, remedy = ''): number {
  if (result >= 0) return result;
  throw new OutOfReach(`the tracer was refused ${what} (${nameErrno(-result)})${remedy && `; ${remedy}`}`);
}

/** The arguments of an execve as they are to lie at `base`: two lists of pointers, and then the strings. */
function layOut(base: number, { file, argv, env }: Start): { bytes: Buffer; addresses: number[] } {
  const texts = [...argv];
  for (const name in env) if (env[name] !== undefined) texts.push(`${name}=${env[name]}`);
  const tableBytes = 8 * (texts.length + 2);
  const bytes = Buffer.from(`${'\0'.repeat(tableBytes)}${texts.join('\0')}\0${file}\0`);
  let at = tableBytes;
  for (let index = 0; index < texts.length; index++) {
    writeWord(bytes, 8 * (index < argv.length ? index : index + 1), base + at);
    at += Buffer.byteLength(texts[index] as string) + 1;
  }
  return { bytes, addresses: [base + at, base, base + 8 * (argv.length + 1)] };
}

export class Launcher {
  private readonly pid: number;
  /** Its registers at the end of a call. */
  private resting: Buffer = Buffer.alloc(0);
  private room = 0;

  /** Programs start in `cwd` with `stdio`. Throws OutOfReach where tracing is not allowed. */
  constructor(traps: readonly Trap[], cwd: string, stdio: readonly [number, number, number]) {
    // Orphans would otherwise linger as zombies, and answer to their pids.
    syscall(NR.prctl, PR_SET_CHILD_SUBREAPER, 1);
    const pipe = makePipe();
    const pid = spawnShell(stdio, pipe[0]);
    this.pid = pid;
    try {
      must(ptrace(PTRACE.seize, pid, OPTIONS), 'ptrace', REFUSED);
      ptrace(PTRACE.interrupt, pid);
      wait(pid, true);
      do runToBoundary(pid);
      while (registers.result() !== -constants.errno.ENOSYS);
      this.takeOver();
      const exempt = this.findLoadersCalls();
      for (const fd of stdio.keys()) {
        this.inject(NR.dup2, KEPT_FROM + fd, fd);
        this.inject(NR.close, KEPT_FROM + fd);
      }
      poke(pid, this.room, Buffer.from(`${cwd}\0`));
      must(this.inject(NR.chdir, this.room), `the folder ${cwd}`);
      const filter = compileFilter(traps, exempt);
      poke(pid, this.room, Buffer.concat([words(filter.length / 8, this.room + 16), filter]));
      must(this.inject(NR.prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 'no_new_privs', REFUSED);
      must(this.inject(NR.seccomp, 1, 0, this.room), 'seccomp', REFUSED);
    } catch (error) {
      this.close();
      throw error;
    } finally {
      for (const end of pipe) closeSync(end);
    }
  }

  /** Returns the pid of a stopped child of this process, which execs once it is resumed. */
  fork(start: Start): number {
    bringAlong(this.pid);
    const pid = must(this.inject(NR.clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0), 'a new process');
    wait(pid, true);
    this.aimExec(pid, start);
    return pid;
  }

  close(): void {
    syscall(NR.kill, this.pid, SIGKILL);
    wait(this.pid, true);
  }

  /** Call with the shell before a call, which it then never makes. */
  private takeOver(): void {
    this.resting = registers.save();
    registers.setNumber(-1);
    registers.store(this.pid);
    runToBoundary(this.pid);
    this.room = must(this.inject(NR.mmap, 0, ROOM_BYTES, 3, 0x22, -1, 0), 'memory');
  }

  /**
   * Most calls of a small program are the dynamic loader's, which looks only at libraries. Where addresses can be kept
   * from being random, it is in the same place in every program. So the shell is started again, and watched.
   */
  private findLoadersCalls(): CallSite[] {
    const { pid } = this;
    if (this.inject(NR.personality, ADDR_NO_RANDOMIZE) < 0) return [];
    this.aimExec(pid, { file: '/bin/sh', argv: SHELL_ARGV, env: {} });
    const sites = new Map<string, CallSite>();
    // Setting up threads is the first thing that the loader does once it has all the libraries.
    for (runToBoundary(pid); registers.number() !== NR.archPrctl; runToBoundary(pid)) {
      const site = { number: registers.number(), address: registers.site() };
      if (LOADERS_CALLS.includes(site.number)) sites.set(`${site.number} ${site.address}`, site);
    }
    this.takeOver();
    // Another C library's loader is the library too, and its calls are the program's.
    return /\/ld-(linux|2\.)/.test(readProc(pid, 'maps')) ? [...sites.values()] : [];
  }

  private aimExec(pid: number, start: Start): void {
    const { bytes, addresses } = layOut(this.room, start);
    poke(pid, this.room, bytes);
    this.aim(pid, NR.execve, addresses);
  }

  private aim(pid: number, number: number, args: readonly number[]): void {
    registers.restore(this.resting);
    registers.callAgain(number);
    for (const [index, value] of args.entries()) registers.setWord(index, value);
    registers.store(pid);
  }

  private inject(number: number, ...args: number[]): number {
    this.aim(this.pid, number, args);
    runToBoundary(this.pid);
    runToBoundary(this.pid);
    return registers.result();
  }
}
