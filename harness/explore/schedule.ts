// One schedule under way on real processes, with the model learning from each step.
import type { Epoch, NextStep, SavedEntry } from '../worker/stepping/protocol.ts';
import type { Conductor } from './conductor.ts';
import { type Owner, seesDeathOf } from './footprint.ts';
import { type Model, stepOf } from './model.ts';
import { hostOf } from './rules.ts';
import { EMPTY, type Move, type State, type Turn } from './state.ts';

/** What the dead holder left behind. */
export interface Remains {
  /** The state just after the dead holder was killed. */
  state: State;
  entries: SavedEntry[];
  owner: Owner;
}

function isTurn(move: Move): move is Turn {
  return move.type === 'step' || move.type === 'skip';
}

export class Schedule {
  state = EMPTY;
  readonly conductor: Conductor;
  private readonly hosts: number;
  private readonly notice: (next: NextStep) => void;
  private readonly model: Model;
  /** Dead in the schedule. The signal waits until a step could tell: most never do, and a new worker is costly. */
  private readonly doomed = new Set<number>();
  private readonly surprisesBefore: number;
  private toRestore: SavedEntry[] | undefined;
  private readonly absent: Owner[] = [];

  constructor(model: Model, conductor: Conductor, hosts: number, notice: (next: NextStep) => void) {
    this.hosts = hosts;
    this.notice = notice;
    this.model = model;
    this.conductor = conductor;
    this.surprisesBefore = model.surprises;
  }

  startFrom({ state, entries, owner }: Remains): void {
    this.state = state;
    this.toRestore = entries;
    this.absent.push(owner);
  }

  /** Stops early if a process does not do as it did before. */
  async make(moves: readonly Move[]): Promise<void> {
    for (let index = 0; index < moves.length && !this.isSurprised; ) {
      const move = moves[index] as Move;
      if (isTurn(move)) {
        const turn = this.longestTurn(moves.slice(index));
        await this.takeTurn(move.who, turn);
        index += turn.length;
      } else {
        if (move.type === 'kill') this.doomed.add(move.who);
        this.state = this.model.advance(this.state, move) as State;
        index++;
      }
    }
  }

  get isSurprised(): boolean {
    return this.model.surprises > this.surprisesBefore;
  }

  async kill(victims: readonly number[]): Promise<void> {
    for (const who of victims) {
      this.doomed.delete(who);
      await this.conductor.kill(await this.conductor.seat(who, 0));
    }
  }

  /** Those who must really be dead before `who` takes its next step. */
  private victimsOf(state: State, who: number): number[] {
    return [...this.doomed].filter((victim) => seesDeathOf(stepOf(state, who).footprint, victim));
  }

  /** The leading moves that can be ordered at once: one contender's, and all known but perhaps the last. */
  private longestTurn(moves: readonly Move[]): Turn[] {
    const turn: Turn[] = [];
    let state: State | undefined = this.state;
    for (const move of moves) {
      if (!state || !isTurn(move)) break;
      if (turn[0] && (move.who !== turn[0].who || this.victimsOf(state, move.who).length > 0)) break;
      turn.push(move);
      state = this.model.advance(state, move);
    }
    return turn;
  }

  private async takeTurn(who: number, turn: readonly Turn[]): Promise<void> {
    const { conductor, model, state } = this;
    const player = await conductor.seat(who, hostOf(who, this.hosts));
    if (this.toRestore) await conductor.ask(player, { do: 'restore', entries: this.toRestore });
    this.toRestore = undefined;
    const epoch = conductor.epochs.at(-1) as Epoch;
    if (epoch.atMs < state.timeMs) {
      epoch.untilMs = model.traits.fileTimes ? await conductor.ask<number>(player, { do: 'tick' }) : 0;
      conductor.epochs.push({ atMs: state.timeMs });
    }
    await this.kill(this.victimsOf(state, who));
    const seen = await conductor.steps(
      player,
      turn.map(({ type }) => (type === 'skip' ? 'skip' : 'go')),
    );
    const owners = [...this.absent, ...conductor.players.values()];
    for (const [index, observation] of seen.entries()) {
      if (this.isSurprised) return;
      this.notice(observation.next);
      this.state = model.learn(this.state, turn[index] as Turn, observation, owners);
    }
  }
}
