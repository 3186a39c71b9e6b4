// What a lock that stands for another program has besides the contract. The worker's bundle meets it only through these.
import type { ChildProcess } from 'node:child_process';
import type { Context, Hold, Lock } from '../../../locks/support/contract.ts';
import type { WorkerReport } from '../../history/events.ts';
import type { WaitOrder, WaitState } from '../protocol.ts';

/** A command's words, which may hold placeholders. */
export interface Command {
  /** The path of its program. */
  file: string;
  argv: string[];
  cwd: string;
}

export interface ExecSpec {
  name: string;
  command: Command;
  setup?: Command;
  invariant?: Command;
  /** It never runs `{hold}`, and a run has won if it exits 0. */
  hasNoHold?: boolean;
  /** Once a run has done the work, the next ends early. So a refusal after that shows no wedge. */
  isOneShot?: boolean;
  /** The invariant waits for what runs have left in the background. */
  awaitsTree?: boolean;
  expires: boolean;
  /** A folder of the runner's, which goes when the run ends. */
  scratch: string;
}

export type ScriptOrder = { script: 'setup' } | { script: 'invariant'; done: number; killed: number };

export interface ScriptResult {
  status?: number;
  /** Set if it could not give an answer. */
  trouble?: string;
  output: string;
}

/** Watches an `acquire()` that has not returned. */
export interface Wait {
  /** It has said that it has its place in line. */
  isQueued: boolean;
  observe(order: WaitOrder): Promise<WaitState> | WaitState;
  /** Resolves once the attempt has got as far as it will for now. Without this, that is after one watch interval. */
  untilSettled?(): Promise<unknown>;
  /** The acquire has returned. */
  stop(): void;
}

export interface EndOrder {
  /** Without one, its input ends. */
  signal?: 'SIGKILL' | 'SIGTERM';
  /** Only the process that was started gets it, and not its children. */
  alone?: boolean;
  /** How long it is given to end in. */
  patienceMs: number;
}

export interface ProgramParts {
  /** The worker's own calls of node:fs are none of the lock's. */
  isProgram?: boolean;
  /** In place of `acquire`: one run of a command, which may wait and may be refused. */
  runOnce?(context: Context, report: (report: WorkerReport) => void): Promise<Hold | null>;
  /** False if what its runs have left in the background is still going after the time allowed. */
  awaitBackground?(): Promise<boolean>;
  watchWait?(context: Context): Wait;
  /** From now on `wrapper` runs the program. `attach` sees each such process, whose descriptor 3 is a pipe. */
  runUnder?(wrapper: string[], attach: (child: ChildProcess) => void): Promise<void>;
  /** Where the user started lockrace. */
  workingFolder?: string;
  /** False if it was not running. */
  endProgram?(order: EndOrder): Promise<boolean>;
  runScript?(order: ScriptOrder, dir: string): ScriptResult;
}

export type AnyLock = Lock & ProgramParts;

export function unsupported(message: string): Error {
  return Object.assign(new Error(message), { code: 'ELOCKUNSUPPORTED' });
}

/** The worker reports an uncaught error at once, and takes itself out of use. */
export function raise(error: Error): void {
  process.nextTick(() => {
    throw error;
  });
}
