// One run of a command, within the limits on its output and its processes.
import { type ChildProcess, spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { causeOf } from '../../support/errors.ts';
import { readLines } from '../../support/lines.ts';
import { canListChildren, listDescendants, signalGroup, signalTree } from '../../support/process-tree.ts';
import { StderrTail } from '../../support/stderr-tail.ts';
import { defer } from '../../support/waiting.ts';
import type { Question } from '../syscall/follow.ts';
import type { Ending } from '../syscall/tracer.ts';
import { Background } from './background.ts';
import { MAX_OUTPUT_BYTES, MAX_TASKS, TOO_MANY_TASKS, TOO_MUCH_OUTPUT } from './limits.ts';
import type { Expanded } from './placeholders.ts';

/** How long an exit waits for what the command has started in the background to close its output. */
const LAST_WORDS_MS = 100;
const COUNT_EVERY_MS = 250;
/** A group of its own keeps its `kill 0` from the worker. Faults reach such a group only where children can be listed. */
const hasOwnGroup = canListChildren();

export class CommandRun {
  readonly child: ChildProcess;
  readonly stderr: StderrTail = new StderrTail();
  readonly background: Background = new Background();
  /** Never rejects: see `failure`. */
  readonly ended: Promise<Ending>;
  failure: Error | undefined;
  wasKilled = false;

  private readonly ending = defer<Ending>();
  private outputBytes = 0;

  constructor({ file, argv, cwd, env }: Expanded, wrapper: readonly string[]) {
    const [program = '', ...args] = [...wrapper, file, ...argv.slice(1)];
    const isWrapped = wrapper.length > 0;
    const child = spawn(program, args, {
      cwd,
      env,
      argv0: isWrapped ? undefined : argv[0],
      detached: hasOwnGroup,
      stdio: ['ignore', 'pipe', 'pipe', isWrapped ? 'pipe' : 'ignore'],
    });
    this.child = child;
    child.stdout?.on('data', (chunk: Buffer) => this.count(chunk));
    child.stderr?.on('data', (chunk: Buffer) => this.count(chunk)).on('data', (chunk) => this.stderr.add(chunk));
    if (child.stdio?.[3]) readLines(child.stdio[3].on('error', () => {}) as Readable, (line) => this.hearWrapper(line));
    let lingering: NodeJS.Timeout | undefined;
    const end = (code: number | null, signal: string | null): void =>
      this.ending.resolve({ code: code ?? undefined, signal: signal ?? undefined });
    child.on('error', (error) => this.fail(`the command could not be started: ${causeOf(error)}`));
    child.on('exit', (...how) => (lingering = setTimeout(end, LAST_WORDS_MS, ...how).unref())).on('close', end);
    const counting = setInterval(() => this.countProcesses(), COUNT_EVERY_MS);
    this.ended = this.ending.promise.finally(() => {
      clearInterval(counting);
      clearTimeout(lingering);
    });
  }

  /** Ends it, and all that it has started in its group. */
  kill(): void {
    const { pid, exitCode, signalCode } = this.child;
    this.wasKilled = true;
    if (pid === undefined || exitCode !== null || signalCode !== null) return;
    if (hasOwnGroup) signalTree(pid, 'SIGKILL');
    else for (const one of [pid, ...listDescendants(pid)]) process.kill(one, 'SIGKILL');
  }

  fail(message: string): void {
    this.failure ??= new Error(message);
    this.kill();
    this.ending.resolve({});
  }

  private count({ length }: Buffer): void {
    this.outputBytes += length;
    if (this.outputBytes <= MAX_OUTPUT_BYTES) return;
    this.fail(TOO_MUCH_OUTPUT);
    for (const stream of [this.child.stdout, this.child.stderr]) stream?.destroy();
  }

  /** The worker adopts the command's orphans, so they count too. */
  private countProcesses(): void {
    if (!hasOwnGroup || listDescendants(process.pid, MAX_TASKS).length <= MAX_TASKS) return;
    signalGroup(this.child.pid as number, 'SIGKILL');
    this.fail(TOO_MANY_TASKS);
  }

  private hearWrapper(line: string): void {
    const question: Question | undefined = /^\{"(ending|trouble)"/.test(line) ? JSON.parse(line) : undefined;
    if (question && 'trouble' in question) this.fail(question.trouble);
    else if (question && 'ending' in question)
      setTimeout(() => this.ending.resolve(question.ending), LAST_WORDS_MS).unref();
  }
}
