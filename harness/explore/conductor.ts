// Moves the real processes of one trial a step at a time.
import type { History, HistoryEvent } from '../history/events.ts';
import type { Host } from '../hosts/host.ts';
import { describeDamage, judgeResource } from '../judge/damage.ts';
import type { Contender } from '../run/contender.ts';
import { TrialOver } from '../run/stage.ts';
import type { Trial } from '../run/trial.ts';
import { formatDuration } from '../support/duration.ts';
import type { Arrival, Epoch, NextStep, Order, Parting, PlayOptions } from '../worker/stepping/protocol.ts';
import type { Owner } from './footprint.ts';
import type { Observation, StepOutcome } from './state.ts';

const WATCH_MS = 250;

interface Player extends Owner {
  contender: Contender;
  next: NextStep;
  epochs: number;
  parting: Promise<unknown>;
}

function outcomeOf(events: readonly HistoryEvent[]): StepOutcome {
  if (events.some(({ type }) => type === 'error')) return 'error';
  for (const event of events.toReversed()) {
    const { type } = event;
    if (type === 'acquired' || type === 'refused' || type === 'lost' || type === 'released') return type;
    if (event.type === 'renewed' && !event.heartbeat) return 'renewed';
  }
  return undefined;
}

function showsDamage(events: HistoryEvent[]): boolean {
  return describeDamage(judgeResource({ events } as History)) !== undefined;
}

/** The gate is read as Latin-1. */
function encode(order: Order): string {
  return JSON.stringify(order).replace(
    /[\u0080-\uffff]/g,
    (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export class Conductor {
  /** Virtual time. Each player is told of new epochs with its next step. */
  readonly epochs: Epoch[] = [{ atMs: 0 }];
  readonly players = new Map<number, Player>();
  hidden: Parting['hidden'];

  private readonly trial: Trial;
  private readonly options: PlayOptions;
  private readonly watchdog: NodeJS.Timeout;
  private awaited: { player: Player; leftMs: number; fail(error: unknown): void } | undefined;

  constructor(trial: Trial, options: PlayOptions) {
    this.trial = trial;
    this.options = options;
    // One timer for the trial: one for each step would cost as much as the step.
    // Unreferenced, since a run that is stopped skips the undo.
    this.watchdog = setInterval(() => this.checkPatience(), WATCH_MS).unref();
    trial.undo.push(() => this.finish());
  }

  /** Starts `who` on a host, unless it has started. It is then held before its first acquire. */
  async seat(who: number, host: number): Promise<Player> {
    const seated = this.players.get(who);
    if (seated) return seated;
    const { hosts } = this.trial.setting.site;
    const contender = await this.trial.startOne({ host: hosts[host % hosts.length] as Host });
    const id = `c${contender.who}-${this.trial.dir}`;
    const player: Player = {
      who,
      id,
      contender,
      next: { kind: 'begin', name: 'acquire' },
      epochs: 1,
      parting: Promise.resolve(),
    };
    player.parting = contender
      .call('task', { name: 'explore', input: this.options })
      .then(
        (parting) => (this.hidden ??= (parting as Parting | undefined)?.hidden),
        (error: Error) => this.trial.record({ type: 'failed', message: error.message }),
      )
      .then(() => this.awaited?.player === player && this.awaited.fail(new TrialOver()));
    this.players.set(who, player);
    return player;
  }

  async step(player: Player, how: 'go' | 'skip' = 'go'): Promise<Observation> {
    return (await this.steps(player, [how]))[0] as Observation;
  }

  /** Orders several steps at once, which spares a round trip for each. */
  async steps(player: Player, hows: readonly ('go' | 'skip')[]): Promise<Observation[]> {
    const { events } = this.trial.recorder;
    const epochs = player.epochs < this.epochs.length ? this.epochs : undefined;
    const waitMs = (player.next.kind === 'begin' && player.next.waitMs) || 0;
    const seen: Observation[] = [];
    let from = events.length;
    player.epochs = this.epochs.length;
    const orders = hows.map((how, index): Order => ({ do: how, epochs: index === 0 ? epochs : undefined }));
    await this.exchange(player, orders, waitMs, (body) => {
      const { result, timed = false, pid, next } = body as Arrival;
      const since = events.slice(from);
      from = events.length;
      player.pid ??= pid;
      player.next = next;
      seen.push({
        result,
        outcome: outcomeOf(since),
        holds: player.contender.holds,
        damaged: showsDamage(since),
        timed,
        next,
      });
    });
    return seen;
  }

  async ask<Answer>(player: Player, order: Order, extraMs = 0): Promise<Answer> {
    let answer: unknown;
    await this.exchange(player, [order], extraMs, (body) => (answer = body));
    return answer as Answer;
  }

  kill({ contender }: Player): Promise<void> {
    return this.trial.kill(contender, { onHolder: false });
  }

  /** Kills all at once, so that the history ends where the schedule does. */
  async discardAll(): Promise<void> {
    await Promise.all([...this.players.values()].map(({ contender }) => contender.discard()));
  }

  /** Lets everyone finish unheld, to use their workers again. Holders go first, as others may wait for them. */
  private async finish(): Promise<void> {
    clearInterval(this.watchdog);
    const living = [...this.players.values()].filter(({ contender }) => contender.alive);
    const [holders = [], others = []] = [true, false].map((holds) =>
      living.filter(({ contender }) => contender.holds === holds),
    );
    for (const group of [holders, others].filter(({ length }) => length > 0)) {
      const partings = new Map(group.map(({ contender, parting }) => [contender, parting]));
      await this.trial.ask([...partings.keys()], 'release', (contender) => {
        contender.worker.process.openGate(encode({ do: 'end' }));
        return partings.get(contender) as Promise<unknown>;
      });
    }
    await Promise.all(
      living.filter(({ contender }) => !contender.worker.clean).map(({ contender }) => contender.discard()),
    );
  }

  /** Throws TrialOver if the player dies or hangs before it has answered every order. */
  private exchange(player: Player, orders: Order[], extraMs: number, onAnswer: (body: unknown) => void): Promise<void> {
    return new Promise((resolve, fail) => {
      if (!player.contender.alive) return fail(new TrialOver());
      let left = orders.length;
      this.awaited = { player, leftMs: this.trial.timing.hangMs + extraMs, fail };
      player.contender.onNote = (body: unknown): void => {
        onAnswer(body);
        if (--left > 0) return;
        this.awaited = undefined;
        resolve();
      };
      player.contender.worker.process.openGate(orders.map(encode).join('\n'));
    });
  }

  private checkPatience(): void {
    if (!this.awaited || (this.awaited.leftMs -= WATCH_MS) > 0) return;
    const { contender, next } = this.awaited.player;
    const message = `the lock hung: ${next.name} did not return within ${formatDuration(this.trial.timing.hangMs)}`;
    this.trial.record({ type: 'hung', who: contender.who, message });
    void contender.discard();
  }
}
