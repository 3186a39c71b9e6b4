// A HeldContender that is a worker, stopped at its gate before each call of node:fs.
import {
  type Claim,
  type Decision,
  type HeldContender,
  isUnderWay,
  RUN,
  type StepResult,
  type Stop,
} from '../calls/held-contender.ts';
import type { Sighting } from '../calls/sightings.ts';
import type { HistoryEvent } from '../history/events.ts';
import { describeDamage, judgeResource } from '../judge/damage.ts';
import {
  type Arrival,
  type Epoch,
  type Errand,
  type GateNote,
  type Order,
  type PackedNote,
  RUN_ON,
  SHORT_ORDERS,
  unpackNote,
} from '../worker/node/stepping/protocol.ts';
import { encodeLine, type Note } from '../worker/protocol.ts';
import type { Contender } from './contender.ts';
import { end } from './faults.ts';
import type { TrialContext } from './trial-context.ts';
import { TrialOver } from './waits.ts';

/** The virtual time of one trial, which all its contenders share. */
export interface SharedClock {
  epochs: Epoch[];
  /** The lock reads file times, so those of one epoch must be told from those of the next. */
  marksFiles: boolean;
}

interface Exchange {
  /** How many answers are to be dropped first. */
  unheeded: number;
  /** True if that was the last. */
  onAnswer(note: GateNote): boolean;
  resolve(): void;
  reject(error: unknown): void;
}

function claimOf(event: HistoryEvent): Claim | undefined {
  const { type } = event;
  if (event.type === 'ended') return event.wins ? 'finished' : undefined;
  if (event.type === 'renewed') return event.heartbeat ? 'heartbeat' : 'renewed';
  const isClaim =
    type === 'acquired' || type === 'refused' || type === 'lost' || type === 'released' || type === 'error';
  return isClaim ? type : undefined;
}

const LINES = new Map([...SHORT_ORDERS].map(([line, order]) => [order, line]));

function encode(order: Order): string {
  return LINES.get(order) ?? encodeLine(order);
}

export class NodeContender implements HeldContender {
  readonly contender: Contender;
  stops: readonly Stop[] = [];
  /** Where it last stood. */
  lastStop: Stop | undefined;
  onSighting: ((sighting: Sighting) => void) | undefined;

  /** In a replay under the virtual clock: how far its own sleeps have taken that. */
  sleptToMs = 0;

  protected readonly context: TrialContext;
  protected isGone = false;
  private readonly clock: SharedClock | undefined;
  private readonly leading: Errand[] = [];
  private exchange: Exchange | undefined;
  private onStop: (() => void) | undefined;
  private eventsRead: number;
  private clockMs = 0;
  private epochsTold = 1;

  /** `first` is where it will stop first, if that is known. */
  constructor(context: TrialContext, contender: Contender, first?: Stop, clock?: SharedClock) {
    this.context = context;
    this.contender = contender;
    this.clock = clock;
    this.eventsRead = context.recorder.events.length;
    if (first) this.standAt(first);
    contender.onNote = (note: Note): void => this.receive(unpackNote(note as PackedNote));
  }

  /** Whether an order is yet to be answered. */
  get isBusy(): boolean {
    return this.exchange !== undefined;
  }

  async stopped(): Promise<void> {
    if (this.stops.length === 0) await new Promise<void>((resolve) => (this.onStop = resolve));
  }

  async step(thread: number, decision: Decision): Promise<StepResult> {
    return (await this.steps(thread, [decision]))[0] as StepResult;
  }

  async steps(_: number, decisions: readonly Decision[], runsOn = false): Promise<StepResult[]> {
    const epochs = this.clock && this.epochsTold < this.clock.epochs.length ? this.clock.epochs : undefined;
    this.epochsTold = epochs?.length ?? this.epochsTold;
    const orders: Order[] = [...decisions];
    if (epochs) orders[0] = { ...(orders[0] as Decision), epochs };
    if (runsOn) {
      const last = orders.pop() as Decision;
      orders.push(last === RUN ? RUN_ON : { ...last, runsOn });
    }
    const results: StepResult[] = [];
    this.stops = [];
    await this.order(orders, (note) => {
      const ranOn = results.push(this.toResult(note as Arrival)) - orders.length;
      return ranOn >= 0 && !(runsOn && isUnderWay((note as Arrival).next, ranOn));
    });
    return results;
  }

  async advanceClock(ms: number): Promise<void> {
    if (!this.clock) throw new Error('its clock is real');
    const { epochs, marksFiles } = this.clock;
    const epoch = epochs.at(-1) as Epoch;
    this.clockMs += ms;
    if (this.clockMs <= epoch.atMs) return;
    epoch.untilMs = marksFiles ? await this.runErrand<number>({ do: 'tick' }) : 0;
    epochs.push({ atMs: this.clockMs });
  }

  resume(): void {
    this.stops = [];
    this.contender.heldAt = undefined;
    if (!this.isGone) this.contender.worker.process.openGate(encode({ do: 'resume' }));
  }

  kill(label?: string): Promise<void> {
    return end(this.context, this.contender, 'SIGKILL', { label, onHolder: false });
  }

  async runErrand<Answer>(errand: Errand): Promise<Answer> {
    let answer: unknown;
    await this.order([errand], (note) => {
      ({ answer } = note as { answer: unknown });
      return true;
    });
    return answer as Answer;
  }

  /** Like `runErrand`, but it goes with the next order, which spares a round trip. Its answer is dropped. */
  leadWith(errand: Errand): void {
    this.leading.push(errand);
  }

  /** It will stop no more, so whatever waits for it throws TrialOver. */
  abandon(): void {
    this.isGone = true;
    this.exchange?.reject(new TrialOver());
    this.exchange = undefined;
  }

  private order(orders: readonly Order[], onAnswer: Exchange['onAnswer']): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.isGone || !this.contender.alive) return reject(new TrialOver());
      this.exchange = { unheeded: this.leading.length, onAnswer, resolve, reject };
      const all = this.leading.length > 0 ? [...this.leading.splice(0), ...orders] : orders;
      this.contender.worker.process.openGate(all.map(encode).join('\n'));
    });
  }

  private receive(note: GateNote): void {
    if ('sighting' in note) {
      this.onSighting?.(note.sighting);
      return;
    }
    if ('next' in note) {
      this.standAt(note.next);
      this.isGone ||= note.ends === true;
      this.sleptToMs = note.clockMs ?? 0;
    }
    const { exchange } = this;
    if (!exchange || exchange.unheeded-- > 0 || !exchange.onAnswer(note)) return;
    this.exchange = undefined;
    exchange.resolve();
  }

  private standAt(stop: Stop): void {
    this.lastStop = stop;
    this.stops = [stop];
    this.onStop?.();
  }

  private toResult({ result, timed, sleptMs, next }: Arrival): StepResult {
    const { events } = this.context.recorder;
    const claims: Claim[] = [];
    let damaged = false;
    let token: number | undefined;
    let mayBeTimeLimit: boolean | undefined;
    let uncaught: boolean | undefined;
    for (; this.eventsRead < events.length; this.eventsRead++) {
      const event = events[this.eventsRead] as HistoryEvent;
      if (!('who' in event) || event.who !== this.contender.who) continue;
      const claim = claimOf(event);
      if (claim) claims.push(claim);
      if (event.type === 'acquired') token = event.token;
      if (event.type === 'error') mayBeTimeLimit = event.mayBeTimeLimit && !claims.slice(0, -1).includes('error');
      if (event.type === 'error') uncaught ||= event.uncaught;
      if (event.type === 'resource') damaged = describeDamage(judgeResource({ events: [event] })) !== undefined;
    }
    const { holds } = this.contender;
    return { result, claims, holds, token, damaged, mayBeTimeLimit, uncaught, timed, sleptMs, next };
  }
}

/** For a contender that the runner goes on commanding. */
export function holdCalls(context: TrialContext, contender: Contender): HeldContender {
  contender.reusable = false;
  const held = new NodeContender(context, contender);
  contender.tasks
    .holdCalls()
    .catch((error: Error) => context.recorder.record({ type: 'failed', message: error.message }));
  return held;
}
