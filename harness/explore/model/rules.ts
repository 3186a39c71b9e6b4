// Which moves are open in a state, and which states look like findings. The judge has the last word, after a replay.
import { type AuditTerms, beginAudit, concludeAudit, haveAllEnded, nextInAudit } from './audit.ts';
import { isPrivate } from './footprint.ts';
import type { Model, ModelTerms } from './model.ts';
import { countEntitled, hasStaleToken } from './standing.ts';
import {
  type Bounds,
  DEAD_HOLDER,
  type Flaw,
  isBefore,
  isBeforeHeartbeat,
  isBeforeLateTimer,
  isBlocked,
  isWaiting,
  lastMover,
  type Move,
  type State,
  stepOf,
} from './state.ts';

export interface SearchTerms extends ModelTerms, AuditTerms {
  blocking: boolean;
  renewMs: number;
  pauseMs: number;
  agesInPauses?: boolean;
  /** Set in the search whose pauses last for days. A finding there is tried with these shorter ones. */
  aged?: { shorterPausesMs: readonly number[] };
  /** A waiter has been seen to get somewhere only after so many refusals, and may then wake as often. */
  wakes?: number;
  /** This one waiter may wake so often. */
  longWait?: { who: number; wakes: number };
  hasInvariant?: boolean;
  /** Contenders are given nothing that differs, so whichever starts first may be called the first. */
  areAlike?: boolean;
  /** When a refusal may mean no more than that the work is done. */
  mayBeDone?: 'after a hold' | 'always';
  hosts: number;
}

export type Excuse = 'late throw' | 'late crash' | 'time limit';

export class Rules {
  readonly terms: SearchTerms;
  readonly bounds: Bounds;
  readonly model: Model;

  constructor(terms: SearchTerms, bounds: Bounds, model: Model) {
    this.terms = terms;
    this.bounds = bounds;
    this.model = model;
  }

  get pausesMatter(): boolean {
    return this.model.plain || this.model.timed || this.terms.expires;
  }

  /** How often each contender may begin an acquire. */
  get attempts(): number {
    return this.bounds.rounds * (this.terms.blocking ? 1 : 1 + this.terms.freeRefusals);
  }

  /** How often one that waits by itself may wake: as a rule, once for each round. */
  get wakes(): number {
    return Math.max(this.bounds.rounds * (1 + this.terms.freeRefusals), this.terms.wakes ?? 0);
  }

  findingIn(state: State): Flaw | undefined {
    const leaders = countEntitled(state);
    if (leaders > 1) return 'multi-leader';
    const last = state.contenders[lastMover(state) ?? -1];
    if ((last && (last.step.damaged || hasStaleToken(last))) || state.inspection === 'broken') return 'damaged';
    // No schedule goes on past an uncaught throw, even an excused one: only here does the process outlive it.
    const hasThrown = last?.step.outcome === 'error' && !state.audit?.ageings;
    if (hasThrown && (last.step.uncaught || !this.excuseFor(state))) return 'error';
    return leaders === 0 && this.auditOf(state) === 'wedged' ? 'wedged' : undefined;
  }

  /** For a throw in a round in which the thrower has stood still: for days, or for as long as its own time limit. */
  excuseFor(state: State): Excuse | undefined {
    const last = state.contenders[lastMover(state) ?? -1];
    if (last?.step.outcome !== 'error' || !last.hasStoodStill || state.audit?.ageings) return undefined;
    if (this.terms.aged) return last.step.uncaught ? 'late crash' : 'late throw';
    return last.step.mayBeTimeLimit ? 'time limit' : undefined;
  }

  auditOf(state: State): ReturnType<typeof concludeAudit> {
    return state.audit && concludeAudit(state, state.audit, this.terms);
  }

  /** Whether a contender has a step left. */
  canStep(state: State, who: number): boolean {
    const step = stepOf(state, who);
    if (state.contenders[who]?.dead || step.isCutShort) return false;
    if (isBefore(step, 'acquire')) return step.attempts < this.attempts && step.hasThrown !== 'elsewhere';
    const { longWait } = this.terms;
    return !isWaiting(step) || step.refusals <= (who === longWait?.who ? longWait.wakes : this.wakes);
  }

  /** The same, and its step is worth trying. */
  private isNext(state: State, who: number): boolean {
    const startsOutOfTurn = this.terms.areAlike && who > 0 && !state.contenders[who - 1];
    return !startsOutOfTurn && this.canStep(state, who);
  }

  /** A command that has exited is past killing. */
  canKill({ contenders }: State, who: number): boolean {
    const one = contenders[who];
    return one?.dead === false && !(one.step.effect?.writesLives && isBefore(one.step, 'acquire'));
  }

  /** A hold may end, and another round begin, before a renewal or timer is due. */
  canSkip(state: State, who: number): boolean {
    const step = stepOf(state, who);
    if (isBefore(step, 'renew') || isBeforeHeartbeat(step)) return true;
    if (isBeforeLateTimer(step)) return step.attempts < this.attempts;
    // Only a holder that outlasts its lease can be hurt by a successor that leaves the resource alone.
    return this.bounds.pauses > 0 && this.terms.expires && isBefore(step, 'check');
  }

  /** The audit that can begin here, or the next move of the one under way. */
  auditMove(state: State): Move | undefined {
    const { mayBeDone, hosts } = this.terms;
    if (state.audit) return nextInAudit(state, state.audit, this.terms);
    const showsNothing = mayBeDone === 'always' || (mayBeDone && state.contenders.some((one) => one?.step.hasWorked));
    return showsNothing ? undefined : beginAudit(state, hosts);
  }

  /** An invariant is not told of runs that failed, and could not allow for work that they left half done. */
  canInspect(state: State): boolean {
    if (!this.terms.hasInvariant || state.audit) return false;
    return haveAllEnded(state) && !state.contenders.some((one) => one?.step.hasThrown);
  }

  /** The first is the one that pre-empts nobody. A module's contenders differ in id and pid, so none stands in for another. */
  movesFrom(state: State, audits: boolean, joinsSteps = true): Move[] {
    if (state.inspection) return [];
    const auditMove = audits ? this.auditMove(state) : undefined;
    if (state.audit) return auditMove ? [auditMove] : [];
    const { procs, crashes, pauses } = this.bounds;
    const last = lastMover(state);
    const mayPause = state.pauses < pauses && this.pausesMatter;
    const only = last !== undefined && joinsSteps && !mayPause && this.goesStraightOn(state, last) ? last : undefined;
    const moves: Move[] = [];

    for (let turn = 0; turn < procs; turn++) {
      const who = ((last ?? 0) + turn) % procs;
      if ((only ?? who) !== who || !this.isNext(state, who)) continue;
      moves.push({ type: 'step', who });
      if (this.canSkip(state, who)) moves.push({ type: 'skip', who });
    }
    const canGoOn = moves.length > 0;
    if (this.canInspect(state)) moves.push({ type: 'inspect' });
    if (auditMove) moves.push(auditMove);
    for (let who = 0; who < procs && state.crashes < crashes; who++) {
      const one = state.contenders[who];
      // To die after steps with no effect is the same as to die before them.
      if (one && this.canKill(state, who) && (this.model.plain || one.step.effect)) moves.push({ type: 'kill', who });
    }
    if (mayPause && state.parent && canGoOn) moves.push({ type: 'pause', ms: this.terms.pauseMs });
    return moves;
  }

  /** Whether `move` takes the turn from a contender that is in the middle of something, or starts one out of order. */
  preempts(state: State, move: Move): boolean {
    if (move.type !== 'step' || state.audit) return false;
    if (move.who > 0 && !state.contenders[move.who] && !state.contenders[move.who - 1]) return true;
    const last = lastMover(state);
    if (last === undefined || last >= DEAD_HOLDER || move.who === last) return false;
    return stepOf(state, last).next.at === 'call' && this.canStep(state, last);
  }

  /** To block is the same as to make the call later. So it is worth doing only when nobody else can get anywhere. */
  blocksNeedlessly(state: State): boolean {
    const last = lastMover(state);
    if (last === undefined || state.audit || this.model.plain || !isBlocked(stepOf(state, last))) return false;
    return Array.from({ length: this.bounds.procs }, (_, who) => who).some((who) => {
      if (isBlocked(stepOf(state, who)) || !this.isNext(state, who)) return false;
      const after = this.model.advance(state, { type: 'step', who });
      return !after || !isBlocked(stepOf(after, who));
    });
  }

  /** With no pause to come, a step that nobody can see is joined to the one beside it. */
  goesStraightOn(state: State, who: number): boolean {
    const step = stepOf(state, who);
    if (who >= DEAD_HOLDER || step.next.at !== 'call' || !this.canStep(state, who)) return false;
    // A wake-up that may have heard a watcher is not such a step.
    const hasJustBegun =
      step.calls === 0 && step.outcome === undefined && !stepOf(state.parent ?? state, who).footprint.readsAll;
    // A holder's next call may end its hold, and others must get the chance to overlap with it first.
    return hasJustBegun || (!this.model.plain && !step.holds && isPrivate(step.footprint));
  }
}
