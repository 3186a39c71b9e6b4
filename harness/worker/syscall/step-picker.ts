// Decides which of a traced tree's calls are steps: those that another contender could notice, or be noticed by.
import { mayChange } from '../../calls/effects.ts';
import { classifyProbe } from '../../calls/probes.ts';
import { quietKey } from '../../calls/quiet.ts';
import { answersToPid, readProc } from '../../support/process-tree.ts';
import { type Decoded, decodeCall } from './decode.ts';
import { Endings, isFatal } from './endings.ts';
import { Escapes, type Sight } from './escapes.ts';
import { EXEC_CALLS } from './file-calls.ts';
import { NR, readWord } from './kernel.ts';
import { peek, peekText } from './memory.ts';
import { isBelow, isFolder, isWithin, nameOf, readLink } from './paths.ts';
import { registers } from './registers.ts';
import { type SystemCall, toSystemCall } from './system-call.ts';
import { nameSignal, type Process, type Thread, type Tracer } from './tracer.ts';

export interface StepRules {
  folder: string;
  /** Looks that are known not to matter. */
  quiet: ReadonlySet<string>;
  /** Closing or syncing a file is what lets other hosts see it. */
  hasCaches: boolean;
  sight: Sight;
}

export interface Picked {
  call: SystemCall;
  decoded?: Decoded;
  /** If it has to wait, the kernel might have answered EDEADLK. */
  mayDeadlock?: boolean;
}

const GETCWD = 79;
const [GETPGID, GETSID, EXIT_GROUP, PIDFD_OPEN, CLOSE_RANGE] = [121, 124, 231, 434, 436];
const [SIGQUEUE, TKILL, TGSIGQUEUE, PIDFD_SEND_SIGNAL] = [129, 200, 297, 424];
/** With the place of the signal among their arguments. */
const SIGNAL_CALLS = new Map([
  [NR.kill, 1],
  [SIGQUEUE, 1],
  [TKILL, 1],
  [PIDFD_SEND_SIGNAL, 1],
  [NR.tgkill, 2],
  [TGSIGQUEUE, 2],
]);
export const PROCESS_CALLS = [
  ...SIGNAL_CALLS.keys(),
  ...Object.keys(EXEC_CALLS).map(Number),
  GETCWD,
  GETPGID,
  GETSID,
  EXIT_GROUP,
  PIDFD_OPEN,
  CLOSE_RANGE,
];
const [WRITEV, SIGKILL] = [20, 9];
const PROCESS_PATH = /^\/proc(?:\/(\d+)(?:\/|$)|$)/;
const TEXT_BYTES = 1024;

/** The start of what a write is about to write. */
export function peekWritten({ tid }: Thread): string {
  const vector = registers.number() === WRITEV ? peek(tid, registers.word(1), 16) : undefined;
  const [address, length] =
    vector?.length === 16 ? [readWord(vector, 0), readWord(vector, 8)] : [registers.word(1), registers.word(2)];
  return peek(tid, address, Math.min(length, TEXT_BYTES)).toString();
}

/** Undefined for a pidfd whose process is gone. */
function readTarget({ tid }: Thread, number: number): number | undefined {
  if (number !== PIDFD_SEND_SIGNAL) return registers.int(0);
  return Number(/^Pid:\s+(\d+)/m.exec(readProc(tid, `fdinfo/${registers.int(0)}`))?.[1]) || undefined;
}

function usesFolder({ paths, via }: Decoded, folder: string): boolean {
  return via !== undefined || paths.some((path) => isWithin(path, folder));
}

function aboutProcess(thread: Thread, name: string, op: SystemCall['op'], subject = ''): Picked {
  return { call: { name, op, paths: [], subject, program: nameOf(thread) } };
}

export class StepPicker {
  private readonly tracer: Tracer;
  private readonly rules: StepRules;
  private readonly escapes: Escapes;
  private readonly endings: Endings;
  /** What each process was last let do, where more of the same is part of that step. */
  private readonly habits = new WeakMap<Process, string>();

  constructor(tracer: Tracer, rules: StepRules) {
    this.tracer = tracer;
    this.rules = rules;
    this.escapes = new Escapes(rules.folder, rules.sight);
    this.endings = new Endings(rules.folder);
  }

  onExec(thread: Thread): void {
    this.escapes.checkProgram(thread);
  }

  /** Whether the times of this file are the lock's own doing. */
  isLocksOwn(path: string): boolean {
    return path.startsWith(this.rules.folder) || this.escapes.isTemporary(path);
  }

  decode(thread: Thread): Decoded | undefined {
    return decodeCall(thread, this.rules.folder, thread.process.watchesDescriptors === true);
  }

  /** For a call that `decode` knows. */
  pickFileCall(thread: Thread, decoded: Decoded): Picked | undefined {
    const { folder } = this.rules;
    const { paths } = decoded;
    const probed = decoded.fd === undefined ? PROCESS_PATH.exec(paths[0] as string) : null;
    if (probed) return this.pickLookAtProcess(thread, decoded, probed[1]);
    this.escapes.checkOutside(thread, decoded);
    if (!usesFolder(decoded, folder)) return undefined;
    this.escapes.checkInside(decoded);
    this.sightDetours(decoded);
    const call = toSystemCall(thread, decoded, folder);
    if (call.op === 'close' && this.endings.closeUnlocks(thread.process, decoded.fd as number)) call.op = 'unlock';
    else if (!this.matters(thread, call, decoded)) return undefined;
    if (call.op === 'lock') return this.pickLock(thread, call, decoded);
    if (mayChange(call)) this.endings.noteText(this.textOf(thread, call), this.listProcesses());
    return { call, decoded };
  }

  pickOtherCall(thread: Thread): Picked | undefined {
    const { endings } = this;
    const { process } = thread;
    const number = registers.number();
    if (number === EXIT_GROUP) {
      return endings.exitMatters(process) ? aboutProcess(thread, 'exit', 'exit') : undefined;
    }
    if (EXEC_CALLS[number]) return this.pickExec(thread);
    if (number === CLOSE_RANGE) {
      return endings.closingAllUnlocks(process, false) ? aboutProcess(thread, 'close_range', 'unlock') : undefined;
    }
    if (number === GETCWD) return this.pickOwnLink(thread, 'getcwd', `/proc/${thread.tid}/cwd`);
    if (PROCESS_CALLS.includes(number)) return this.pickSignalOrProbe(thread, number);
    this.escapes.checkCall(thread);
    return undefined;
  }

  pickSignal(thread: Thread, signal: number): Picked | undefined {
    const ends = isFatal(thread.process, signal) && this.endings.exitMatters(thread.process);
    return ends ? aboutProcess(thread, 'exit', 'exit', `on ${nameSignal(signal)}`) : undefined;
  }

  private sightDetours({ op, paths, via, detour }: Decoded): void {
    if (via) this.rules.sight('link');
    if (detour) this.rules.sight(detour);
    if (op === 'rename' && paths.some(isFolder)) this.rules.sight('moved folder');
  }

  /** It reads the program, which may lie in the folder, and may close a descriptor that has a kernel lock. */
  private pickExec(thread: Thread): Picked | undefined {
    const { folder, sight } = this.rules;
    const unlocks = this.endings.closingAllUnlocks(thread.process, true);
    const decoded = decodeCall(thread, folder, true, EXEC_CALLS);
    if (!decoded || !usesFolder(decoded, folder)) return unlocks ? aboutProcess(thread, 'exec', 'unlock') : undefined;
    this.sightDetours(decoded);
    sight('own program');
    return { call: toSystemCall(thread, unlocks ? { ...decoded, op: 'compound' } : decoded, folder), decoded };
  }

  private pickLock({ process }: Thread, call: SystemCall, decoded: Decoded): Picked {
    const { endings } = this;
    const { detail = '', fd } = decoded;
    if (/LOCK_(SH|EX)/.test(detail) && endings.hasLock(process, 'FLOCK', fd)) call.op = 'relock';
    const mayDeadlock = /^F_SETLKW F_(RD|WR)LCK/.test(detail) && endings.hasLock(process, 'POSIX');
    endings.noteLock(process, detail.startsWith('F_SETLK'));
    return { call, decoded, mayDeadlock };
  }

  private listProcesses(): Set<Process> {
    return new Set([...this.tracer.threads.values()].map(({ process }) => process));
  }

  private textOf(thread: Thread, { name, subject }: SystemCall): string {
    if (name === 'symlink') return `${subject} ${peekText(thread.tid, registers.word(0))}`;
    return name === 'write' || name === 'writev' ? peekWritten(thread) : subject;
  }

  private matters({ process }: Thread, call: SystemCall, { fd }: Decoded): boolean {
    const { folder, quiet, hasCaches } = this.rules;
    // A shell reads a line one byte at a time.
    const habit = call.name === 'read' && registers.word(2) === 1 ? `read ${fd}` : undefined;
    if (habit && this.habits.get(process) === habit) return false;
    this.habits.set(process, habit ?? '');
    if (call.op === 'close' || call.op === 'sync') return hasCaches;
    return mayChange(call) || !call.paths.every((path) => quiet.has(quietKey(call.op, path.slice(folder.length + 1))));
  }

  /** What an open file or the working folder is called depends on every rename and removal. */
  private pickOwnLink(thread: Thread, name: string, link: string): Picked | undefined {
    const { folder } = this.rules;
    if (!isBelow(readLink(link), folder)) return undefined;
    const subject = link.replace(/\d+/, 'self');
    return { call: { name, op: 'readlink', paths: [folder], subject, program: nameOf(thread) } };
  }

  /** One who lists /proc, as ps does, looks at every process in that one step. */
  private pickLookAtProcess(thread: Thread, decoded: Decoded, pid: string | undefined): Picked | undefined {
    const path = decoded.paths[0] as string;
    if (pid !== undefined && this.tracer.threads.has(Number(pid))) {
      return decoded.op === 'readlink' ? this.pickOwnLink(thread, 'readlink', path) : undefined;
    }
    if (path.endsWith('/stat')) this.rules.sight('start time');
    const sighted = classifyProbe(path);
    if (sighted) this.rules.sight(sighted);
    if ((pid === undefined && decoded.op !== 'open') || this.habits.get(thread.process) === 'lists') return undefined;
    if (pid === undefined) this.habits.set(thread.process, 'lists');
    return { ...aboutProcess(thread, decoded.name, 'probe', path.replace(/\d+/, 'PID')), decoded };
  }

  private pickSignalOrProbe(thread: Thread, number: number): Picked | undefined {
    const place = SIGNAL_CALLS.get(number);
    const isSignal = place !== undefined;
    const [pid, signal] = [readTarget(thread, number), isSignal ? registers.int(place) : 0];
    if (pid === undefined) return aboutProcess(thread, 'kill', 'probe', `-${signal} PID`);
    const own = pid === 0 ? thread : this.tracer.threads.get(Math.abs(pid));
    if (own) {
      // Nothing can hold SIGKILL back once it is sent.
      const ends = signal === SIGKILL && (pid <= 0 || this.endings.exitMatters(own.process));
      return ends ? aboutProcess(thread, 'kill', 'exit', '-9 its own') : undefined;
    }
    if (signal !== 0 && this.tracer.departed.has(Math.abs(pid))) return undefined;
    if (signal !== 0 && answersToPid(pid)) this.rules.sight('signal', nameSignal(signal));
    const name = isSignal ? 'kill' : number === PIDFD_OPEN ? 'pidfd_open' : 'getpgid';
    return aboutProcess(thread, name, 'probe', isSignal ? `-${signal} PID` : 'PID');
  }
}
