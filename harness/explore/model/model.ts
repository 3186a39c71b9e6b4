// What the real processes have been seen to do. A step depends only on its process's own past, on the earlier effects
// that it can see, and perhaps on the time. So it is run once for each such set of causes, and then known.
import type { StepResult, Stop } from '../../calls/held-contender.ts';
import { Recent } from '../../support/recent.ts';
import { OLDEST_MS } from './ages.ts';
import { MAX_CALLS, MAX_SLEEPS } from './audit.ts';
import { footprintOf, hadEffect, type Naming, sees, seesDeathOf } from './footprint.ts';
import { type StandingTerms, standingAfter, standStill } from './standing.ts';
import {
  type Audit,
  type ContenderState,
  isAsking,
  isBefore,
  isBeforeLateTimer,
  isTurn,
  isWaiting,
  keyOf,
  type Move,
  outcomeOf,
  type State,
  type Step,
  stepOf,
  type Turn,
  trailOf,
} from './state.ts';

/** In plain enumeration a step serves only the schedules that go on from it, and their states have it too. */
const PLAIN_STEPS = 4000;

/** What a lock has been seen to use. A model holds only while they stay as they were. */
export interface Traits {
  /** See `footprintOf`. */
  coarse: boolean;
  /** It reads file times, so when a file was written matters. */
  fileTimes: boolean;
  /** It is given times, as nearly every program is, but has not been seen to act on one. */
  ignoresTime?: boolean;
  /** Looks that are no steps. */
  quiet?: readonly string[];
}

export interface ModelTerms extends StandingTerms {
  /** The most calls in a row. */
  maxCalls?: number;
  /** How many steps plain enumeration must keep. */
  plainSteps?: number;
}

/** A step that went otherwise than before, though all that it could depend on was the same. */
export interface Surprise {
  step: Stop;
  known: StepResult;
  seen: StepResult;
}

function nameOf(stop: Stop): string {
  if (stop.at === 'call') return stop.call.name;
  return stop.at === 'begin' ? stop.action : stop.at;
}

/** All that the search makes of a step's result. */
function signatureOf({ result, claims, holds, next }: StepResult): string {
  return `${result} ${claims} ${holds} ${nameOf(next)}`;
}

export function agrees(known: StepResult, seen: StepResult): boolean {
  return (
    known.result === seen.result &&
    known.holds === seen.holds &&
    nameOf(known.next) === nameOf(seen.next) &&
    known.claims.length === seen.claims.length &&
    known.claims.every((claim, index) => claim === seen.claims[index])
  );
}

function auditAfter(audit: Audit, { holds, outcome, timed }: Step): Audit {
  if (holds || outcome === 'finished') return { ...audit, isWon: true };
  return timed && !audit.isTimed ? { ...audit, isTimed: true } : audit;
}

function placeOfThrow(before: Step, { next }: StepResult): Step['hasThrown'] {
  const endsAcquire = isAsking(before) && next.at === 'begin' && next.action === 'acquire';
  return endsAcquire && before.hasThrown !== 'elsewhere' ? 'in acquire' : 'elsewhere';
}

export class Model {
  readonly traits: Traits;
  /** No two schedules are taken to be equivalent. */
  readonly plain: boolean;
  /** A step has read a clock. Until then, pauses can change nothing but who is entitled. */
  timed = false;
  readonly surprises: Surprise[] = [];

  private readonly terms: ModelTerms;
  private readonly steps: Recent<Step>;
  private readonly lives = new Map<string, number>();
  private readonly inspections = new Map<string, State['inspection']>();
  private lastId = 0;

  constructor(traits: Traits, terms: ModelTerms, plain: boolean) {
    this.traits = { ...traits };
    this.terms = terms;
    this.plain = plain;
    this.steps = new Recent(plain ? (terms.plainSteps ?? PLAIN_STEPS) : Number.POSITIVE_INFINITY);
  }

  /** How many different pasts its processes have had. */
  get lifeCount(): number {
    return this.lives.size;
  }

  /** Names a step by its causes, but for the time. */
  causesOf(state: State, { type, who }: Turn): string {
    if (this.plain) return `${state.serial}${type === 'skip' ? '~' : ''}${who},`;
    const { id, footprint } = stepOf(state, who);
    const seen: number[] = [];
    for (const earlier of state.effects) if (earlier.effect && sees(footprint, earlier.effect)) seen.push(earlier.id);
    const dead = state.contenders.map((one, other) => (one?.dead && seesDeathOf(footprint, other) ? other : ''));
    return `${type === 'skip' ? '~' : ''}${id || `w${who}`} ${seen.sort((a, b) => a - b)} ${dead.join('')}`;
  }

  /** Undefined if a real process must be asked. */
  advance(state: State, move: Move): State | undefined {
    if (move.type === 'pause') {
      const pauses = state.pauses + Number(!state.audit);
      const audit =
        state.audit && move.ms === OLDEST_MS
          ? { ...state.audit, ageings: (state.audit.ageings ?? 0) + 1 }
          : state.audit;
      const contenders = state.audit ? state.contenders : state.contenders.map(standStill);
      return { ...this.after(state, move, `p${move.ms},`), contenders, timeMs: state.timeMs + move.ms, pauses, audit };
    }
    if (move.type === 'inspect') {
      const inspection = this.inspections.get(keyOf(state));
      return inspection && { ...this.after(state, move, 'i'), inspection };
    }
    if (move.type === 'kill') {
      const contenders = state.contenders.with(move.who, { step: stepOf(state, move.who), dead: true });
      return { ...this.after(state, move, `k${move.who},`), contenders, crashes: state.crashes + 1 };
    }
    if (move.type === 'audit') {
      const { subjects } = move;
      const refusals = subjects.map((who) => stepOf(state, who).refusals);
      return { ...this.after(state, move, 'a'), audit: { sinceMs: state.timeMs, subjects, refusals } };
    }
    const step = this.find(this.causesOf(state, move), state);
    return step && this.take(state, move, step);
  }

  /** Makes sure that it knows every step on the way to `state`. */
  recall(state: State): void {
    if (!this.steps.hasDropped) return;
    for (const { move, parent, contenders } of trailOf(state)) {
      if (isTurn(move)) this.steps.set(this.causesOf(parent, move), (contenders[move.who] as ContenderState).step);
    }
  }

  learnInspection(state: State, isBroken: boolean): void {
    this.inspections.set(keyOf(state), isBroken ? 'broken' : 'kept');
  }

  /** Records what a real process did, and returns the state after it. */
  learn(state: State, move: Turn, seen: StepResult, naming: Naming): State {
    const causes = this.causesOf(state, move);
    const known = this.find(causes, state);
    if (known && agrees(known, seen)) return this.take(state, move, known);
    const before = stepOf(state, move.who);
    if (known) this.surprises.push({ step: before.next, known, seen });

    const effect = move.type === 'step' && hadEffect(before.footprint, seen.result) ? before.footprint : undefined;
    const outcome = outcomeOf(seen.claims);
    const calls = before.next.at === 'call' ? before.calls + 1 : 0;
    const sleeps =
      before.next.at === 'begin' ? 0 : before.sleeps + Number(before.next.at === 'sleeping' && !isWaiting(before));
    const step: Step = {
      // Spelt out, since a spread would give steps many shapes.
      result: seen.result,
      claims: seen.claims,
      holds: seen.holds,
      token: seen.token,
      damaged: seen.damaged,
      mayBeTimeLimit: seen.mayBeTimeLimit,
      uncaught: seen.uncaught,
      timed: seen.timed,
      sleptMs: seen.sleptMs,
      next: seen.next,
      id: ++this.lastId,
      life: this.lifeAfter(before, seen),
      outcome,
      effect,
      footprint: footprintOf(seen.next, this.plain ? { owners: naming.owners } : naming, this.traits.coarse),
      hasWorked: before.hasWorked || isBefore(before, 'release'),
      owesTimer: move.type === 'skip' ? isBeforeLateTimer(before) : before.owesTimer && !isBefore(before, 'acquire'),
      hasThrown: outcome === 'error' ? placeOfThrow(before, seen) : before.hasThrown,
      highestToken:
        seen.token === undefined ? before.highestToken : Math.max(seen.token, before.highestToken ?? seen.token),
      attempts: before.attempts + Number(isBefore(before, 'acquire')),
      refusals: before.refusals + Number(outcome === 'refused'),
      calls,
      sleeps,
      isCutShort: calls >= (this.terms.maxCalls ?? MAX_CALLS.module) || (sleeps >= MAX_SLEEPS && outcome !== 'refused'),
    };
    const { fileTimes, ignoresTime } = this.traits;
    this.timed ||= seen.timed !== undefined && !ignoresTime;
    if (known) this.steps.delete(causes);
    const isOfItsTime = !this.plain && !ignoresTime && (seen.timed || (effect && fileTimes));
    this.steps.set(isOfItsTime ? `${causes}@${state.timeMs}` : causes, step);
    return this.take(state, move, step);
  }

  private lifeAfter(before: Step, seen: StepResult): number {
    const key = `${before.life} ${signatureOf(seen)}`;
    if (!this.lives.has(key)) this.lives.set(key, this.lives.size + 1);
    return this.lives.get(key) as number;
  }

  private find(causes: string, { timeMs }: State): Step | undefined {
    return this.steps.get(causes) ?? (this.plain ? undefined : this.steps.get(`${causes}@${timeMs}`));
  }

  private after(state: State, move: Move, mark: string): State {
    return { ...state, parent: state, move, serial: this.plain ? state.serial + mark : '' };
  }

  private take(state: State, move: Turn, step: Step): State {
    const { who } = move;
    const contenders = state.contenders.slice();
    contenders[who] = standingAfter(state, who, step, this.terms);
    return {
      contenders,
      effects: step.effect ? [...state.effects, step] : state.effects,
      timeMs: state.timeMs,
      crashes: state.crashes,
      pauses: state.pauses,
      serial: this.plain ? `${step.id},` : '',
      audit: state.audit && auditAfter(state.audit, step),
      parent: state,
      move,
    };
  }
}
