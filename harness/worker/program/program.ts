// Another program, and the conversation with it: a greeting, then one line in answer to each line.
import { type ChildProcess, spawn } from 'node:child_process';
import { HOLDER_GONE } from '../../history/events.ts';
import { causeOf } from '../../support/errors.ts';
import { StderrTail } from '../../support/stderr-tail.ts';
import { quoteLine } from './answers.ts';
import { awaitTidying, endChild, isTerminating } from './end.ts';
import type { Command, EndOrder } from './parts.ts';
import { startFolder } from './placeholders.ts';

interface Question {
  /** For messages: what the line is awaited for. */
  asked: string;
  expects: RegExp;
  form: string;
  resolve(line: string | undefined): void;
  reject(error: Error): void;
}

export const MAX_LINE = 4096;
/** How long an exit waits for the program's last words, and for a SIGTERM that was sent to us both. */
const LAST_WORDS_MS = 20;
/** Well within the time after which a call has hung. */
const TIDYING_MS = 3000;

export class Program {
  readonly child: ChildProcess;
  /** Once set, nothing more that it says can be believed. */
  failure: Error | undefined;

  private question: Question | undefined;
  private unread = '';
  private readonly stderr = new StderrTail();
  /** It has been told to end, so its exit is no failure. */
  private dismissed = false;
  private gone = false;
  private readonly onFailure: (error: Error) => void;

  /** It stays in the worker's process group, so every signal to the worker reaches it and its children. */
  constructor({ argv: [file = '', ...args], cwd }: Command, onFailure: (error: Error) => void, extraPipes = 0) {
    this.onFailure = onFailure;
    this.child = spawn(file, args, { cwd: startFolder(cwd), stdio: Array(3 + extraPipes).fill('pipe') });
    this.child.stdin?.on('error', () => {});
    this.child.stdout?.setEncoding('utf8').on('data', (chunk: string) => this.receive(chunk));
    this.child.stderr?.on('data', (chunk: Buffer) => this.stderr.add(chunk));
    this.child.on('error', (error) => this.fail(`could not be started: ${causeOf(error)}`));
    this.child.on('exit', (code, signal) => setTimeout(() => this.onExit(code, signal), LAST_WORDS_MS));
  }

  /** Sends `request`, if any, and waits for a line that fits. Undefined if the program has ended as it was told to. */
  ask(request: string | undefined, expects: RegExp, form: string): Promise<string | undefined> {
    if (this.failure) return Promise.reject(this.failure);
    if (this.gone) return Promise.resolve(undefined);
    const asked = request === undefined ? 'as its greeting' : `in answer to "${request.split(' ')[0]}"`;
    if (request !== undefined) this.child.stdin?.write(`${request}\n`);
    return new Promise((resolve, reject) => {
      this.question = { asked, expects, form, resolve, reject };
    });
  }

  /** If SIGTERM has ended it, waits for what it had started. */
  async untilTidied(): Promise<void> {
    if (isTerminating() && this.gone) await awaitTidying(this.child, TIDYING_MS);
  }

  end(order: EndOrder): Promise<boolean> {
    this.dismissed = true;
    return endChild(this.child, order);
  }

  /** Ends it without a fuss. */
  stop(): void {
    this.dismissed = true;
    this.child.stdin?.end();
    this.child.kill('SIGKILL');
  }

  /** `what` goes on from "the program". */
  fail(what: string, code?: string): void {
    if (this.failure) return;
    const unfinished = this.unread === '' ? '' : `; its unfinished line: ${quoteLine(this.unread)}`;
    this.failure = Object.assign(new Error(`the program ${what}${unfinished}${this.stderr.remark}`), { code });
    // It is left alive: were its lock freed before the error is on record, a successor would look like a second leader.
    this.child.stdout?.pause();
    this.question?.reject(this.failure);
    this.question = undefined;
    this.onFailure(this.failure);
  }

  private receive(chunk: string): void {
    if (this.failure) return;
    const lines = (this.unread + chunk).split('\n');
    this.unread = lines.pop() ?? '';
    const [line, surplus] = lines.map((one) => one.replace(/^\uFEFF|\s+$/g, ''));
    const { question } = this;
    if (line === undefined) {
      if (this.unread.length > MAX_LINE) this.fail(`wrote over ${MAX_LINE} characters without a newline`);
      return;
    }
    if (question?.expects.test(line) && surplus === undefined) {
      this.question = undefined;
      question.resolve(line);
      return;
    }
    this.unread = '';
    if (!question || question.expects.test(line))
      this.fail(`said ${quoteLine(question ? (surplus ?? '') : line)} unasked`);
    else this.fail(`said ${quoteLine(line)} ${question.asked}, where ${question.form} was expected`);
  }

  private onExit(code: number | null, signal: string | null): void {
    this.gone = true;
    if (this.dismissed || isTerminating()) this.question?.resolve(undefined);
    else this.fail(signal ? `died of ${signal}` : `exited with status ${code}`, HOLDER_GONE);
  }
}
