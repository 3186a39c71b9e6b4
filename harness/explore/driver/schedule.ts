// One schedule under way on held contenders.
import { type Decision, RUN, type StepResult } from '../../calls/held-contender.ts';
import { type Owner, seesDeathOf } from '../model/footprint.ts';
import type { Model } from '../model/model.ts';
import { EMPTY, isTurn, type Move, NEWCOMER, type State, stepOf, type Turn } from '../model/state.ts';
import type { Execution } from './executor.ts';

/** What the dead holder left behind. */
export interface Snapshot {
  copy: unknown;
  owner: Owner;
  /** When its pids were last known to be far from being given out again. */
  freeAt: number;
}

export interface TakenStep {
  before: State;
  turn: Turn;
  seen: StepResult;
  owners: readonly Owner[];
  /** The state after it, if the schedule is still on its trail. */
  expected: State | undefined;
}

/** Gives the state after a step, or undefined if the step was not as expected. */
export type StepListener = (step: TakenStep) => State | undefined;

const SKIP: Decision = { do: 'skip' };

export class Schedule {
  state = EMPTY;
  /** A step was not as expected, and no more are taken. */
  isOff = false;
  readonly execution: Execution;

  private readonly model: Model;
  private readonly onStep: StepListener;
  /** Dead in the schedule. The signal waits until a step could tell: most never do, and a new worker is costly. */
  private readonly doomed = new Set<number>();
  /** How far each contender's clock has been moved. */
  private readonly clocksMs: number[] = [];
  /** The states that it is to pass through first. They spare asking the model for each of their steps again. */
  private readonly trail: readonly State[];
  private movesMade = 0;
  private snapshot: Snapshot | undefined;
  private isFilled = false;
  private skippedMs = 0;

  constructor(model: Model, execution: Execution, onStep: StepListener, trail: readonly State[]) {
    this.model = model;
    this.execution = execution;
    this.onStep = onStep;
    this.trail = trail;
  }

  /** `state` is the one just after the dead holder was killed. */
  startFrom(state: State, snapshot: Snapshot): void {
    this.state = state;
    this.movesMade = this.trail.indexOf(state) + 1;
    this.snapshot = snapshot;
  }

  /** With `runsOn`, whoever takes the last step finishes its round, which spares a round trip for each call. */
  async make(moves: readonly Move[], runsOn = false): Promise<void> {
    for (let index = 0; index < moves.length && !this.isOff; ) {
      const move = moves[index] as Move;
      if (isTurn(move)) {
        const turn = this.longestTurn(moves, index);
        index += turn.length;
        await this.takeTurn(move.who, turn, runsOn && index === moves.length);
      } else {
        if (move.type === 'inspect' && !this.model.advance(this.state, move)) await this.inspect();
        if (move.type === 'kill') this.doomed.add(move.who);
        this.state = (this.onTrail(this.movesMade++, this.state, move) ??
          this.model.advance(this.state, move)) as State;
        index++;
      }
    }
  }

  /** Time passes, of which the model knows nothing. */
  skip(ms: number): void {
    this.skippedMs += ms;
  }

  async kill(victims: readonly number[]): Promise<void> {
    for (const who of victims) {
      this.doomed.delete(who);
      await (await this.execution.contender(who)).kill();
    }
  }

  private async inspect(): Promise<void> {
    await this.kill([...this.doomed]);
    this.model.learnInspection(this.state, (await this.execution.inspect?.(NEWCOMER)) === true);
  }

  private onTrail(place: number, before: State, move: Move): State | undefined {
    const after = this.trail[place];
    return after?.parent === before && after.move === move ? after : undefined;
  }

  /** Those who must really be dead before `who` takes its next step. */
  private victimsOf(state: State, who: number): number[] {
    return [...this.doomed].filter((victim) => seesDeathOf(stepOf(state, who).footprint, victim));
  }

  /** The moves from `start` that can be ordered at once: one contender's, and all known but perhaps the last. */
  private longestTurn(moves: readonly Move[], start: number): Turn[] {
    const turn = [moves[start] as Turn];
    let state: State | undefined = this.state;
    for (let last = turn[0] as Turn, next = moves[start + 1]; isTurn(next) && next.who === last.who; ) {
      state = this.onTrail(this.movesMade + turn.length - 1, state, last) ?? this.model.advance(state, last);
      if (!state || (this.doomed.size > 0 && this.victimsOf(state, next.who).length > 0)) break;
      last = next;
      next = moves[start + turn.push(next)];
    }
    return turn;
  }

  private async takeTurn(who: number, turn: readonly Turn[], runsOn: boolean): Promise<void> {
    const { execution, snapshot, state } = this;
    const contender = await execution.contender(who);
    if (!this.isFilled) await (snapshot ? execution.restore(who, snapshot.copy) : execution.fill?.(who));
    this.isFilled = true;
    const timeMs = state.timeMs + this.skippedMs;
    const lateMs = timeMs - (this.clocksMs[who] ?? 0);
    if (lateMs > 0) await contender.advanceClock(lateMs);
    this.clocksMs[who] = timeMs;
    if (this.doomed.size > 0) await this.kill(this.victimsOf(state, who));
    const results = await contender.steps(
      0,
      turn.map(({ type }) => (type === 'skip' ? SKIP : RUN)),
      // A step that is not yet known may be one that can tell who is dead.
      runsOn && this.doomed.size === 0,
    );
    const owners = snapshot ? [snapshot.owner, ...execution.owners] : execution.owners;
    for (let index = 0; index < results.length; index++) {
      const move = turn[index] ?? { type: 'step', who };
      const expected = this.onTrail(this.movesMade++, this.state, move);
      const after = this.onStep({
        before: this.state,
        turn: move,
        seen: results[index] as StepResult,
        owners,
        expected,
      });
      this.isOff = after === undefined;
      if (!after) return;
      this.state = after;
    }
  }
}
