// Which moves are open in a state, and which states look like findings. The judge has the last word, after a replay.
import { isPrivate } from './footprint.ts';
import { type Model, stepOf } from './model.ts';
import { type Bounds, DEAD_HOLDER, isBefore, lastMover, type Move, NEWCOMER, type State, type Step } from './state.ts';
import type { TraceVerdict } from './trace.ts';

/** Beyond these, one acquire, renew or release is taken to be going round for ever. */
const MAX_CALLS = 100;
const MAX_SLEEPS = 8;
/** A newcomer tries at once, after each part of the wait, and once more: recovery may take several steps. */
const WAIT_PARTS = 3;
const NEWCOMER_TRIES = WAIT_PARTS + 2;

export interface Terms {
  expires: boolean;
  blocking: boolean;
  leaseMs: number;
  pauseMs: number;
  wedgeAfterMs: number;
  hosts: number;
  /** How often a process on its own is refused, or sleeps, before it has the free lock. That uses up no round. */
  freeRefusals: number;
}

export function hostOf(who: number, hosts: number): number {
  if (who >= NEWCOMER) return who - NEWCOMER;
  return who === DEAD_HOLDER ? 0 : who % hosts;
}

/** It was stopped by a limit of ours rather than by a bound of the user's. */
export function isCutShort({ calls, sleeps, outcome }: Step): boolean {
  return calls >= MAX_CALLS || (sleeps >= MAX_SLEEPS && outcome !== 'refused');
}

export class Rules {
  readonly terms: Terms;
  readonly bounds: Bounds;
  readonly model: Model;

  constructor(terms: Terms, bounds: Bounds, model: Model) {
    this.terms = terms;
    this.bounds = bounds;
    this.model = model;
  }

  get pausesMatter(): boolean {
    return this.model.plain || this.model.timed || this.terms.expires;
  }

  findingIn(state: State): TraceVerdict | undefined {
    const { expires, leaseMs } = this.terms;
    let leaders = 0;
    for (const seat of state.seats) {
      if (seat?.step.holds && !seat.dead && (!expires || state.timeMs - (seat.grantedMs ?? 0) < leaseMs)) leaders++;
    }
    if (leaders > 1) return 'multi-leader';
    const last = stepOf(state, lastMover(state) ?? -1);
    if (last.damaged) return 'damaged';
    if (last.outcome === 'error') return 'error';
    if (state.auditMs === undefined || leaders > 0) return undefined;
    return this.newcomers(state).every((who) => stepOf(state, who).refusals >= NEWCOMER_TRIES) ? 'wedged' : undefined;
  }

  /** Whether a contender has a step left. One that waits by itself may wake once for each round. */
  canStep(state: State, who: number): boolean {
    const step = stepOf(state, who);
    if (state.seats[who]?.dead || isCutShort(step)) return false;
    const { rounds } = this.bounds;
    const tries = rounds * (1 + this.terms.freeRefusals);
    if (isBefore(step, 'acquire')) return step.attempts < (this.terms.blocking ? rounds : tries);
    return step.outcome !== 'refused' || step.refusals <= tries;
  }

  /** The first is the one that pre-empts nobody. With `audits`, a newcomer may come whenever all are at rest. */
  movesFrom(state: State, audits: boolean): Move[] {
    if (state.auditMs !== undefined) return audits ? this.auditMoves(state) : [];
    const { procs, crashes, pauses } = this.bounds;
    const { plain } = this.model;
    const last = lastMover(state);
    const mayPause = state.pauses < pauses && this.pausesMatter;
    const only = last !== undefined && !mayPause && this.goesStraightOn(state, last) ? last : undefined;
    const moves: Move[] = [];

    for (let turn = 0; turn < procs; turn++) {
      const who = ((last ?? 0) + turn) % procs;
      // Contenders on one host are alike, so they may as well start in order.
      const isEarly = !plain && who >= this.terms.hosts && !state.seats[who - this.terms.hosts];
      if (isEarly || (only ?? who) !== who || !this.canStep(state, who)) continue;
      moves.push({ type: 'step', who });
      // Only a holder that outlasts its lease can be hurt by a successor that leaves the resource alone.
      if (pauses > 0 && this.terms.expires && isBefore(stepOf(state, who), 'check')) moves.push({ type: 'skip', who });
    }
    if (audits && this.isAtRest(state)) moves.push(...this.auditMoves(state));
    for (let who = 0; who < procs && state.crashes < crashes; who++) {
      const seat = state.seats[who];
      // To die after steps with no effect is the same as to die before them.
      if (seat && !seat.dead && (plain || seat.step.effect)) moves.push({ type: 'kill', who });
    }
    if (mayPause && state.parent && moves.some(({ type }) => type === 'step')) {
      moves.push({ type: 'pause', ms: this.terms.pauseMs });
    }
    return moves;
  }

  /** Whether `move` takes the turn from a contender that is in the middle of something. */
  preempts(state: State, move: Move): boolean {
    const last = lastMover(state);
    if (last === undefined || last >= DEAD_HOLDER || move.type !== 'step' || move.who === last) return false;
    return stepOf(state, last).next.kind !== 'begin' && this.canStep(state, last);
  }

  /** With no pause to come, a step that nobody can see is joined to the one beside it. */
  goesStraightOn(state: State, who: number): boolean {
    const step = stepOf(state, who);
    if (who >= DEAD_HOLDER || step.next.kind === 'begin' || !this.canStep(state, who)) return false;
    const hasJustBegun = step.calls === 0 && step.outcome === undefined;
    // A holder's next call may end its hold, and others must get the chance to overlap with it first.
    return hasJustBegun || (!this.model.plain && !step.holds && isPrivate(step.footprint));
  }

  isAtRest({ seats }: State): boolean {
    return seats.every((seat) => !seat || seat.dead || isBefore(seat.step, 'acquire'));
  }

  /** One on each victim's host, since a lock may leave recovery to that host. */
  private newcomers({ seats }: State): number[] {
    const hosts = seats.flatMap((seat, who) => (seat?.dead ? [hostOf(who, this.terms.hosts)] : []));
    return (hosts.length > 0 ? [...new Set(hosts)] : [0]).map((host) => NEWCOMER + host);
  }

  private auditMoves(state: State): Move[] {
    const newcomers = this.newcomers(state);
    const steps = newcomers.map((who) => stepOf(state, who));
    const tries = Math.min(...steps.map(({ refusals }) => refusals));
    if (tries >= NEWCOMER_TRIES || steps.some((step) => step.holds || isCutShort(step))) return [];
    const ms = Math.ceil(this.terms.wedgeAfterMs / WAIT_PARTS);
    const waitedMs = state.timeMs - (state.auditMs ?? state.timeMs);
    if (waitedMs < Math.min(tries, WAIT_PARTS) * ms) return [{ type: 'pause', ms }];
    return [{ type: 'step', who: newcomers[steps.findIndex(({ refusals }) => refusals === tries)] as number }];
  }
}
