// What the real processes have been seen to do. A step depends only on its process's own past, on the earlier effects
// that it can see, and perhaps on the time. So it is run once for each such set of causes, and then known.
import { footprintOf, hadEffect, type Owner, sees, seesDeathOf } from './footprint.ts';
import { isBefore, type Move, NEWCOMER, type Observation, type Seat, type State, type Step } from './state.ts';

/** What a lock has been seen to use. A model holds only while they stay as they were. */
export interface Traits {
  /** See `footprintOf`. */
  coarse: boolean;
  /** It reads file times, so when a file was written matters. */
  fileTimes: boolean;
}

const START: Step = {
  id: 0,
  holds: false,
  damaged: false,
  timed: false,
  next: { kind: 'begin', name: 'acquire' },
  footprint: { names: [] },
  attempts: 0,
  refusals: 0,
  calls: 0,
  sleeps: 0,
};

export function stepOf(state: State, who: number): Step {
  return state.seats[who]?.step ?? START;
}

function agrees(known: Observation, seen: Observation): boolean {
  const { result, outcome, holds, next } = known;
  return result === seen.result && outcome === seen.outcome && holds === seen.holds && next.name === seen.next.name;
}

export class Model {
  readonly traits: Traits;
  /** No two schedules are taken to be equivalent. */
  readonly plain: boolean;
  /** A step has read a clock. Until then, pauses can change nothing but who is entitled. */
  timed = false;
  /** How often a process has contradicted what was known. */
  surprises = 0;

  private readonly expires: boolean;
  private readonly steps = new Map<string, Step>();
  private lastId = 0;

  constructor(traits: Traits, expires: boolean, plain: boolean) {
    this.traits = { ...traits };
    this.expires = expires;
    this.plain = plain;
  }

  /** Names a step by its causes, but for the time. */
  causesOf(state: State, { type, who }: Move & { who: number }): string {
    if (this.plain) return `${state.serial} ${type} ${who}`;
    const { id, footprint } = stepOf(state, who);
    const seen: number[] = [];
    for (const earlier of state.effects) if (earlier.effect && sees(footprint, earlier.effect)) seen.push(earlier.id);
    const dead = state.seats.map((seat, other) => (seat?.dead && seesDeathOf(footprint, other) ? other : '')).join('');
    return `${type === 'skip' ? '~' : ''}${id || `w${who}`} ${seen.sort((a, b) => a - b)} ${dead}`;
  }

  /** Undefined if a real process must be asked. */
  advance(state: State, move: Move): State | undefined {
    if (move.type === 'pause') {
      const pauses = state.pauses + Number(state.auditMs === undefined);
      return { ...this.after(state, move, 'p'), timeMs: state.timeMs + move.ms, pauses };
    }
    if (move.type === 'kill') {
      const seats = state.seats.with(move.who, { step: stepOf(state, move.who), dead: true });
      return { ...this.after(state, move, `k${move.who}`), seats, crashes: state.crashes + 1 };
    }
    const step = this.find(this.causesOf(state, move), state);
    return step && this.take(state, move, step);
  }

  /** Records what a real process did, and returns the state after it. */
  learn(state: State, move: Move & { who: number }, seen: Observation, owners: readonly Owner[]): State {
    const causes = this.causesOf(state, move);
    const known = this.find(causes, state);
    if (known && agrees(known, seen)) return this.take(state, move, known);
    if (known) this.surprises++;

    const before = stepOf(state, move.who);
    const effect = move.type === 'step' && hadEffect(before.footprint, seen.result) ? before.footprint : undefined;
    const begins = before.next.kind === 'begin' && !isBefore(before, 'timer');
    const step: Step = {
      ...seen,
      id: ++this.lastId,
      effect,
      footprint: footprintOf(seen.next, owners, this.traits.coarse),
      attempts: before.attempts + Number(isBefore(before, 'acquire')),
      refusals: before.refusals + Number(seen.outcome === 'refused'),
      calls: before.next.kind === 'begin' ? 0 : before.calls + 1,
      sleeps: begins ? 0 : before.sleeps + Number(isBefore(before, 'timer')),
    };
    this.timed ||= seen.timed;
    this.steps.delete(causes);
    this.steps.set(seen.timed || (effect && this.traits.fileTimes) ? `${causes}@${state.timeMs}` : causes, step);
    return this.take(state, move, step);
  }

  private find(causes: string, { timeMs }: State): Step | undefined {
    return this.steps.get(causes) ?? this.steps.get(`${causes}@${timeMs}`);
  }

  private after(state: State, move: Move, mark: string): State {
    return { ...state, parent: state, move, serial: this.plain ? state.serial + mark : '' };
  }

  private take(state: State, move: Move & { who: number }, step: Step): State {
    const { who } = move;
    const seat: Seat = { step, dead: false, sinceMs: undefined, grantedMs: undefined };
    if (this.expires) {
      const before = stepOf(state, who);
      const begins = isBefore(before, 'acquire') || isBefore(before, 'renew');
      const sinceMs = begins ? state.timeMs : state.seats[who]?.sinceMs;
      const granted = step.outcome === 'acquired' || step.outcome === 'renewed';
      if (step.holds) seat.grantedMs = granted ? sinceMs : state.seats[who]?.grantedMs;
      if (!granted && !isBefore(step, 'acquire')) seat.sinceMs = sinceMs;
    }
    const seats = state.seats.slice();
    seats[who] = seat;
    return {
      seats,
      effects: step.effect ? [...state.effects, step] : state.effects,
      timeMs: state.timeMs,
      crashes: state.crashes,
      pauses: state.pauses,
      serial: this.plain ? String(step.id) : '',
      auditMs: state.auditMs ?? (who >= NEWCOMER ? state.timeMs : undefined),
      parent: state,
      move,
    };
  }
}
