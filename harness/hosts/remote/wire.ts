// What the runner and an agent on another kernel say to each other over one byte stream: a JSON array a line.
import type { HostIdentity } from '../../../locks/support/contract.ts';
import type { Exit } from '../host.ts';

/** Starts the agent's first line, so that whatever a console or a login script printed earlier can be skipped. */
export const GREETING = 'lockrace-agent-1 ';

/** The agent sends a receipt whenever it has read this much more. */
export const RECEIPT_BYTES = 1500;

/** Follows the greeting. */
export interface AgentFacts {
  /** The path of the Node that runs the agent. */
  node: string;
  identity: HostIdentity;
  kernel: string;
  cores: number;
  availableBytes: number;
}

export interface CommandResult {
  code?: number;
  signal?: string;
  stdout: string;
  stderr: string;
}

/** A folder, as the agent sees it. */
export interface Survey {
  realPath: string;
  fsType: string;
  mountOptions: string;
  isFull: boolean;
}

/** What the agent can be asked. Each call gets one answer. */
export interface Calls {
  /** Answers when the worker has exited. */
  launch(args: { command: string[] }): Exit;
  /** Read at once, so before the next order is obeyed. */
  readClock(args: object): number;
  run(args: { command: string[] }): CommandResult;
  /** For all that it starts from now on, in place of its own. */
  setEnvironment(args: { variables: NodeJS.ProcessEnv }): void;
  makeDir(args: { path: string }): void;
  writeFile(args: { path: string; base64: string }): void;
  /** Makes a private folder in the temp folder, which is removed when the stream ends. Answers with its path. */
  makeTemp(args: object): string;
  survey(args: { path: string }): Survey;
  /** When the stream ends, once the workers are dead, these run in turn for as long as they succeed. */
  atEnd(args: { commands: string[][] }): void;
  /** The agent ends as if the stream had, should it hear nothing for this long. */
  expectTicks(args: { withinMs: number }): void;
}

export type CallName = keyof Calls;
export type CallArgs<Name extends CallName> = Parameters<Calls[Name]>[0];
export type CallResult<Name extends CallName> = ReturnType<Calls[Name]>;

/** An `id` is that of a call. `sentAt` is on the runner's clock. */
export type Order =
  | [type: 'tick', sentAt: number, urgent: boolean]
  | [type: 'call', id: number, name: CallName, args: unknown]
  | [type: 'send' | 'gate', id: number, line: string]
  | [type: 'signal', id: number, signal: NodeJS.Signals]
  | [type: 'end'];

/** `reading` is on the agent's clock, and was taken after the tick arrived and before any later order was obeyed. */
export type Answer =
  | [type: 'tock', sentAt: number, reading: number]
  | [type: 'receipt', bytes: number]
  | [type: 'line', id: number, line: string]
  | [type: 'done', id: number, value: unknown]
  | [type: 'failed', id: number, message: string, code?: string | null];
