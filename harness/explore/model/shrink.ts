// Makes a schedule as short and as plain as it can be while it still shows the same finding.
import { now } from '../../support/clock.ts';
import type { Model } from './model.ts';
import type { Rules } from './rules.ts';
import type { Teacher } from './search.ts';
import { DEAD_HOLDER, EMPTY, type Flaw, isBefore, isWaiting, type Move, type State, stepOf, trailOf } from './state.ts';

/** Shrinking gives up once both are spent, so that a slow site still gets the first simplifications; or after twice the time. */
const PATIENCE_MS = 10_000;
const MIN_SCHEDULES = 20;

interface Plan {
  start: State;
  moves: Move[];
}

const moverOf = (move: Move | undefined): number => (move && 'who' in move ? move.who : -1);

/** Leaves out the dead holder, the audit and the invariant, whose moves are not ours to choose. */
function planOf(state: State): Plan {
  const trail = trailOf(state).filter(({ audit, inspection }) => !audit && !inspection);
  const prefix = trail.findLastIndex(({ move }) => moverOf(move) === DEAD_HOLDER);
  // The pause after its death belongs to the dead holder too.
  const start = prefix < 0 ? undefined : trail[prefix + 1];
  return { start: start ?? EMPTY, moves: trail.slice(start ? prefix + 2 : 0).map(({ move }) => move) };
}

/** Faults count most, then steps, then changes of turn. */
function costOf(state: State): number {
  return trailOf(state).reduce((cost, { move, parent }) => {
    const isFault = move.type === 'kill' || move.type === 'pause';
    return cost + (isFault ? 10_000 : 100) + Number(moverOf(move) !== moverOf(parent.move));
  }, 0);
}

function* simplify({ start, moves }: Plan): Generator<Plan> {
  if (start !== EMPTY) yield { start: EMPTY, moves };
  for (const who of new Set(moves.map(moverOf))) yield { start, moves: moves.filter((move) => moverOf(move) !== who) };
  const turns: Move[][] = [];
  for (const move of moves) {
    const turn = turns.at(-1);
    if (turn && move.type === 'step' && turn[0]?.type === 'step' && moverOf(turn[0]) === move.who) turn.push(move);
    else turns.push([move]);
  }
  for (const [index, turn] of turns.entries()) {
    for (let kept = 0; kept < turn.length; kept++)
      yield { start, moves: turns.with(index, turn.slice(0, kept)).flat() };
    const later = turns.findIndex((other, at) => at > index && moverOf(other[0]) === moverOf(turn[0]));
    if (later < 0) continue;
    const joined = [...turn, ...(turns[later] as Move[])];
    yield { start, moves: turns.with(index, joined).with(later, []).flat() };
    yield { start, moves: turns.with(index, []).with(later, joined).flat() };
  }
}

function withPauses({ start, moves }: Plan, ms: number, model: Model): Plan {
  const pause = { type: 'pause', ms } as const;
  const aged = start.parent && (model.advance(start.parent, pause) as State);
  return {
    start: aged ? { ...aged, crashes: 0, pauses: 0 } : start,
    moves: moves.map((move) => (move.type === 'pause' ? pause : move)),
  };
}

export async function shrink(found: State, verdict: Flaw, rules: Rules, teacher: Teacher): Promise<State> {
  const { model } = rules;
  const deadline = now() + PATIENCE_MS;
  let schedules = 0;

  const isOpen = (state: State, move: Move): boolean => {
    if (move.type === 'pause' || move.type === 'audit' || move.type === 'inspect') return true;
    if (move.type === 'kill') return rules.canKill(state, move.who);
    return rules.canStep(state, move.who) && (move.type === 'step' || rules.canSkip(state, move.who));
  };
  /** Whoever is in the middle of something finishes it, and then the audit begins. */
  const towardsAudit = (state: State): Move | undefined => {
    const who = state.contenders.findIndex(
      (one, index) => one && !isBefore(one.step, 'acquire') && !isWaiting(one.step) && rules.canStep(state, index),
    );
    return state.audit || who < 0 ? rules.auditMove(state) : { type: 'step', who };
  };
  /** The same, with those who wait last, and then the invariant is asked. */
  const towardsInspection = (state: State): Move | undefined => {
    if (!rules.terms.hasInvariant || state.inspection) return undefined;
    if (rules.canInspect(state)) return { type: 'inspect' };
    const busy = [...state.contenders.keys()].filter(
      (who) => !isBefore(stepOf(state, who), 'acquire') && rules.canStep(state, who),
    );
    const who = busy.find((one) => !isWaiting(stepOf(state, one))) ?? busy[0];
    return who === undefined ? undefined : { type: 'step', who };
  };
  const towardsEnd = verdict === 'wedged' ? towardsAudit : verdict === 'damaged' ? towardsInspection : undefined;
  /** The next of `moves` from `index` on that is open, or after them one that leads to the finding. */
  const findNext = (moves: readonly Move[], index: number, state: State): [Move | undefined, number] => {
    const at = moves.findIndex((move, place) => place >= index && isOpen(state, move));
    if (rules.findingIn(state)) return [undefined, index];
    return at < 0 ? [towardsEnd?.(state), moves.length] : [moves[at], at + 1];
  };
  const follow = async ({ start, moves }: Plan): Promise<State | undefined> => {
    let state = start;
    for (let [move, index] = findNext(moves, 0, state); move; [move, index] = findNext(moves, index, state)) {
      if (!model.advance(state, move)) {
        // The one schedule goes on to the end of the plan.
        let ahead = index;
        const next = (reached: State): Move[] => {
          const [later, after] = findNext(moves, ahead, reached);
          ahead = after;
          return later ? [later] : [];
        };
        await teacher.run(model, state, move, { next });
        schedules++;
      }
      const after = model.advance(state, move);
      if (!after) return undefined;
      state = after;
    }
    return rules.findingIn(state) === verdict && !(verdict === 'error' && rules.excuseFor(state)) ? state : undefined;
  };

  let best = found;
  for (const ms of rules.terms.aged?.shorterPausesMs ?? []) {
    const state = await follow(withPauses(planOf(found), ms, model));
    best = state ?? found;
    if (state) break;
  }
  for (let improved = true; improved; ) {
    improved = false;
    for (const plan of simplify(planOf(best))) {
      if (now() > deadline && (schedules >= MIN_SCHEDULES || now() > deadline + PATIENCE_MS)) return best;
      const state = await follow(plan);
      improved = state !== undefined && costOf(state) < costOf(best);
      if (!state || !improved) continue;
      best = state;
      break;
    }
  }
  return best;
}
