// The runner's end of the stream to an agent: calls and their answers, the ticks that relate the clocks, and loss.
import type { Readable, Writable } from 'node:stream';
import { now } from '../../support/clock.ts';
import { formatDuration } from '../../support/duration.ts';
import { HarnessError, oneLine } from '../../support/errors.ts';
import { readLines } from '../../support/lines.ts';
import { defer } from '../../support/waiting.ts';
import { CausalClock } from './causal-clock.ts';
import { Window } from './window.ts';
import {
  type AgentFacts,
  type Answer,
  type CallArgs,
  type CallName,
  type CallResult,
  GREETING,
  type Order,
} from './wire.ts';

export interface LinkOptions {
  /** What messages call the other end, such as `the guest`. */
  name: string;
  input: Readable;
  output: Writable;
  /** A reading is placed up to this much too early, so a lease looks that much shorter. Each tick wakes the agent. */
  tickMs: number;
  /** Contact counts as lost when the agent has said nothing for this long. */
  silenceMs: number;
  /** For a stream that cannot take more than this many unread bytes. At least twice `RECEIPT_BYTES`. */
  windowBytes?: number;
}

export class ContactLost extends HarnessError {}

/** The agent could not carry out a call. */
export class CallFailed extends HarnessError {
  code: string | undefined;
}

interface OpenCall {
  resolve(value: unknown): void;
  reject(error: Error): void;
  onLine?(line: string): void;
}

/** After this much silence a tick asks for an answer at once. */
const PING_AFTER_MS = 500;
const FIRST_ROUND_TRIPS = 4;

export class Link {
  readonly name: string;
  readonly clock = new CausalClock();
  /** Resolves once the agent has greeted and the clocks are related. Rejects if contact is lost first. */
  readonly ready: Promise<AgentFacts>;
  /** Resolves when contact ends, for whatever reason. */
  readonly ended: Promise<ContactLost>;
  /** Set as soon as contact ends, before any call hears of it. */
  loss: ContactLost | undefined;

  private readonly options: LinkOptions;
  private readonly window: Window;
  private readonly calls = new Map<number, OpenCall>();
  private readonly ending = defer<ContactLost>();
  private readonly greeted = defer<AgentFacts>();
  private facts: AgentFacts | undefined;
  private ticker: NodeJS.Timeout | undefined;
  private unsent = '';
  private nextId = 0;
  private tocks = 0;
  /** Counted in ticks, so that a stretch in which the runner did not run is not held against the agent. */
  private silentMs = 0;

  constructor(options: LinkOptions) {
    const { name, input, output } = options;
    this.name = name;
    this.options = options;
    this.window = new Window(output, options.windowBytes ?? Number.POSITIVE_INFINITY);
    this.ended = this.ending.promise;
    this.ready = Promise.race([this.greeted.promise, this.ended.then((loss) => Promise.reject(loss))]);
    this.ready.catch(() => {});
    readLines(input, (line) => this.receive(line));
    for (const event of ['end', 'close', 'error']) input.on(event, () => this.drop('the connection closed'));
    output.on('error', () => this.drop('the connection closed'));
  }

  /** Orders given in one turn of the event loop travel together, behind a tick that was read after them all. */
  order(order: Order): void {
    if (this.unsent === '') setImmediate(() => this.unsent === '' || this.tick(false));
    this.unsent += `${JSON.stringify(order)}\n`;
  }

  call<Name extends CallName>(
    name: Name,
    args: CallArgs<Name>,
    onLine?: (line: string) => void,
  ): { id: number; result: Promise<CallResult<Name>> } {
    const id = this.nextId++;
    if (this.loss) return { id, result: Promise.reject(this.loss) };
    this.order(['call', id, name, args]);
    const result = new Promise((resolve, reject) => this.calls.set(id, { resolve, reject, onLine }));
    return { id, result: result as Promise<CallResult<Name>> };
  }

  /** The agent's reading from just before it obeys the next order. Undefined if contact is lost first. */
  readClock(): Promise<number | undefined> {
    return this.call('readClock', {}).result.catch(() => undefined);
  }

  /** Ends contact, and tells the agent to clean up in case it can still hear. Only the first reason counts. */
  drop(reason: string): void {
    if (this.loss) return;
    this.loss = new ContactLost(`lost contact with ${this.name}: ${reason}`);
    clearInterval(this.ticker);
    // A serial port does not pass on the end of a stream.
    if (this.options.output.writable) this.options.output.end(`${JSON.stringify(['end'] satisfies Order)}\n`);
    this.ending.resolve(this.loss);
    for (const { reject } of this.calls.values()) reject(this.loss);
    this.calls.clear();
  }

  private tick(urgent: boolean): void {
    if (!this.loss) this.window.write(`${JSON.stringify(['tick', now(), urgent] satisfies Order)}\n${this.unsent}`);
    this.unsent = '';
  }

  private greet(facts: AgentFacts): void {
    const { tickMs, silenceMs } = this.options;
    this.facts = facts;
    this.ticker = setInterval(() => {
      this.silentMs += tickMs;
      if (this.silentMs > silenceMs) this.drop(`no answer for ${formatDuration(silenceMs)}`);
      else this.tick(this.silentMs >= PING_AFTER_MS);
    }, tickMs);
    this.tick(true);
  }

  private receive(line: string): void {
    if (this.loss) return;
    this.silentMs = 0;
    let message: Answer;
    try {
      if (!this.facts) {
        if (line.startsWith(GREETING)) this.greet(JSON.parse(line.slice(GREETING.length)));
        return;
      }
      message = JSON.parse(line);
      if (!Array.isArray(message)) throw new SyntaxError();
    } catch {
      this.drop(`something else wrote to the connection: ${oneLine(line, 80)}`);
      return;
    }
    this.dispatch(message);
  }

  private dispatch(message: Answer): void {
    if (message[0] === 'tock') {
      this.clock.learn(message[1], message[2], now());
      if (++this.tocks < FIRST_ROUND_TRIPS) this.tick(true);
      else if (this.tocks === FIRST_ROUND_TRIPS) this.greeted.resolve(this.facts as AgentFacts);
      return;
    }
    if (message[0] === 'receipt') {
      this.window.widen(message[1]);
      return;
    }
    const call = this.calls.get(message[1]);
    if (message[0] === 'line') {
      call?.onLine?.(message[2]);
      return;
    }
    this.calls.delete(message[1]);
    if (message[0] === 'failed')
      call?.reject(Object.assign(new CallFailed(oneLine(message[2])), { code: message[3] ?? undefined }));
    else call?.resolve(message[2]);
  }
}
