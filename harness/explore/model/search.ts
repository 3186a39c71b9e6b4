// Visits every state within the bounds, fewest pre-emptions first; or walks among them at random.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { hasOverslept } from './giving-up.ts';
import { kindOfLoneWait } from './lone-waits.ts';
import type { Model } from './model.ts';
import type { Excuse, Rules } from './rules.ts';
import type { Place, Share } from './share.ts';
import { mayBothBeEntitled } from './standing.ts';
import { EMPTY, type Flaw, isTurn, keyOf, lastMover, type Move, type State, stepOf } from './state.ts';

/** About a gigabyte. */
const MAX_STATES = 3_000_000;
/** With more branches than this waiting, plain enumeration goes depth first, so that they do not pile up. */
const MAX_PLAIN_BRANCHES = 2000;
/** Schedules that are under way get their turn after this many moves in memory. */
const MOVES_PER_TURN = 256;

export interface Guide {
  /** Given the state that a schedule has reached, the moves to make next. None ends it. */
  next(state: State): readonly Move[];
  /** Whoever takes the last of them may finish its round unasked. */
  runsOn?: boolean;
}

/** What the search asks when the model does not know a step. */
export interface Teacher {
  /** Brings contenders to `state`, has one take the step `first`, and goes on as `guide` says. The model learns it all. */
  run(model: Model, state: State, first: Move, guide?: Guide): Promise<State>;
  /** False once the lock has shown a trait that the model was not made for. */
  fits(model: Model): boolean;
}

export interface Search {
  rules: Rules;
  teacher: Teacher;
  starts: readonly State[];
  /** Without it the whole tree is searched. */
  share?: Share;
  /** How many schedules may run at once. */
  lanes: number;
  isOver(): boolean;
  wantsWedges(): boolean;
  onCandidate(verdict: Flaw, state: State, rules: Rules): void;
}

export interface Coverage {
  states: number;
  /** Every state was visited. */
  complete: boolean;
  /** Some process was still going round when a limit stopped it. */
  cutShort: boolean;
  /** Some audit ended with neither a winner nor a wedge. */
  auditOpen: boolean;
  /** Some audit had a winner only long after the wedge deadline. */
  recoversLate: boolean;
  /** Two held at once after a wait, and the judge could not say whether they were entitled to. */
  blindOverlap: boolean;
  /** A waiter slept through most of its wait, and gave up on a free lock. */
  overslept: boolean;
  /** Why the throws that were met are no findings. */
  excuses: Set<Excuse>;
  /** One of each kind, by `kindOfLoneWait`. */
  loneWaits: Map<string, State>;
}

interface Branch {
  state: State;
  move: Move;
  preemptions: number;
  /** While it is in the top of a shared tree. */
  place?: Place;
}

/** Goes on without pre-empting, for as long as that leads to something new. */
export function guideOf({ rules, wantsWedges }: Pick<Search, 'rules' | 'wantsWedges'>): Guide {
  const next = (from: State): Move[] => {
    const moves: Move[] = [];
    for (let state: State | undefined = from; state; ) {
      const move =
        rules.findingIn(state) || rules.blocksNeedlessly(state) ? undefined : rules.movesFrom(state, wantsWedges())[0];
      if (!move || move.type === 'kill') return [];
      moves.push(move);
      state = rules.model.advance(state, move);
    }
    return moves;
  };
  return { next, runsOn: true };
}

export async function searchAll(search: Search): Promise<Coverage> {
  const { rules, teacher, lanes, starts, share } = search;
  const { model } = rules;
  const surprises = model.surprises.length;
  const seen = new Set<string>();
  const byPreemptions: Branch[][] = [];
  const running = new Map<string, Promise<void>>();
  const coverage: Coverage = {
    states: 0,
    complete: false,
    cutShort: false,
    auditOpen: false,
    recoversLate: false,
    blindOverlap: false,
    overslept: false,
    excuses: new Set(),
    loneWaits: new Map(),
  };
  let failure: { error: unknown } | undefined;

  const push = (branch: Branch): void => void (byPreemptions[branch.preemptions] ??= []).push(branch);
  const pop = (): Branch | undefined => {
    const isFull = model.plain && byPreemptions.reduce((sum, { length }) => sum + length, 0) > MAX_PLAIN_BRANCHES;
    return byPreemptions[isFull ? 'findLast' : 'find']((branches) => branches?.length > 0)?.pop();
  };
  const visit = (state: State, preemptions: number, from?: Place): void => {
    if (rules.blocksNeedlessly(state)) return;
    const last = lastMover(state) ?? -1;
    const finding = rules.findingIn(state);
    if (!model.plain) {
      // Such a state has fewer moves than its twins, and cannot stand in for them.
      const isPartial = finding !== undefined || (last >= 0 && rules.goesStraightOn(state, last));
      const key = isPartial ? `${keyOf(state)}>${last}` : keyOf(state);
      if (seen.has(key)) return;
      seen.add(key);
    }
    coverage.states++;
    if (!state.audit) coverage.cutShort ||= stepOf(state, last).isCutShort === true;
    else coverage.auditOpen ||= stepOf(state, last).isCutShort || rules.auditOf(state) === 'asleep';
    coverage.recoversLate ||= Boolean(state.audit?.ageings && state.audit.isWon);
    coverage.blindOverlap ||= !finding && mayBothBeEntitled(state);
    coverage.overslept ||= rules.terms.blocking && hasOverslept(state);
    const excuse = rules.excuseFor(state);
    if (excuse) coverage.excuses.add(excuse);
    const wait = !finding && rules.terms.blocking && kindOfLoneWait(state, rules);
    if (wait && !coverage.loneWaits.has(wait)) coverage.loneWaits.set(wait, state);
    if (finding) search.onCandidate(finding, state, rules);
    // No schedule goes on past a finding, so others must have their turn before a step that was joined to the last.
    const { parent } = state;
    if (finding && parent && last >= 0 && lastMover(parent) === last && rules.goesStraightOn(parent, last)) {
      for (const move of rules.movesFrom(parent, false, false)) {
        if (isTurn(move) && move.who !== last) push({ state: parent, move, preemptions: preemptions + 1 });
      }
    }
    const moves = finding ? [] : rules.movesFrom(state, search.wantsWedges()).reverse();
    for (const [move, place] of from && share ? share.divide(moves, from) : moves.map((one): [Move, Place?] => [one])) {
      push({ state, move, preemptions: preemptions + Number(rules.preempts(state, move)), place });
    }
  };
  const launch = (branch: Branch, causes: string): void => {
    const done = teacher.run(model, branch.state, branch.move, guideOf(search)).then(
      () => push(branch),
      (error: unknown) => void (failure ??= { error }),
    );
    running.set(
      causes,
      done.finally(() => running.delete(causes)),
    );
  };

  for (const start of starts.toReversed())
    visit(start, 0, share && { choice: starts.indexOf(start), choices: starts.length });
  for (let moves = 1; !failure && model.surprises.length === surprises && teacher.fits(model); moves++) {
    if (moves % MOVES_PER_TURN === 0) await nextTurn();
    const branch = pop();
    if (!branch && running.size === 0) coverage.complete = true;
    if (coverage.complete || (!model.plain && coverage.states > MAX_STATES) || search.isOver()) break;
    const next = branch && model.advance(branch.state, branch.move);
    if (branch && next) visit(next, branch.preemptions, branch.place);
    else {
      const causes =
        branch && isTurn(branch.move) ? model.causesOf(branch.state, branch.move) : keyOf(branch?.state ?? EMPTY);
      if (branch && running.size < lanes && !running.has(causes)) launch(branch, causes);
      else {
        if (branch) push(branch);
        await Promise.race(running.values());
      }
    }
  }
  await Promise.all(running.values());
  if (failure) throw failure.error;
  return coverage;
}

/** Mostly lets the running contender go on: a bug needs a few switches in the right places, not many. */
function pick(moves: readonly Move[], random: () => number): Move | undefined {
  return moves[0]?.type === 'step' && random() < 0.7 ? moves[0] : moves[Math.floor(random() * moves.length)];
}

/** Takes random walks until the search is over. Returns how many states they passed. */
export async function searchAtRandom(search: Search, random: () => number): Promise<number> {
  const { rules, teacher, starts } = search;
  let states = 0;
  while (!search.isOver() && teacher.fits(rules.model)) {
    let state = starts[Math.floor(random() * starts.length)];
    while (state && !search.isOver()) {
      const finding = rules.findingIn(state);
      const move = finding ? undefined : pick(rules.movesFrom(state, search.wantsWedges()), random);
      if (finding) search.onCandidate(finding, state, rules);
      if (!move) break;
      states++;
      if (!rules.model.advance(state, move)) await teacher.run(rules.model, state, move, guideOf(search));
      state = rules.model.advance(state, move);
    }
    await nextTurn();
  }
  return states;
}
