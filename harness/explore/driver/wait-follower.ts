// Takes waiters beyond the wake-ups that a search gives them, and acts on what they then do.
import type { Sightings } from '../../calls/sightings.ts';
import {
  countWakesNeeded,
  describeWait,
  findGivingUp,
  findLastSleeps,
  hasThrownRefusal,
  WAITER,
  waitBesideHolder,
  waitToEnd,
} from '../model/long-wait.ts';
import type { Model } from '../model/model.ts';
import { Rules, type SearchTerms } from '../model/rules.ts';
import type { Coverage, Search } from '../model/search.ts';
import { lastMover, type State, stepOf } from '../model/state.ts';

/** Every order of what is left after `start`, with no further round, crash or pause. */
function goOnFrom(start: State, search: Search, longWait?: SearchTerms['longWait']): Search {
  const { terms, bounds, model } = search.rules;
  const rules = new Rules({ ...terms, longWait }, { procs: bounds.procs, rounds: 1, crashes: 0, pauses: 0 }, model);
  return { ...search, rules, starts: [start] };
}

export class WaitFollower {
  /** Set once a waiter has been seen to need more than its rounds give it. */
  wakes: number | undefined;

  private readonly sightings: Sightings;
  /** Runs a search, and has the verdict answer for all that it leaves open. */
  private readonly cover: (search: Search) => Promise<Coverage>;
  /** The kinds of lone wait that have been followed to their end. */
  private readonly followed = new WeakMap<Model, Set<string>>();

  constructor(sightings: Sightings, cover: (search: Search) => Promise<Coverage>) {
    this.sightings = sightings;
    this.cover = cover;
  }

  /** False if the search was over before all that may follow had been tried. */
  async besideHolder(search: Search): Promise<boolean> {
    const { rules, teacher, onCandidate } = search;
    const { sightings } = this;
    const state = await waitBesideHolder(rules, teacher, sightings);
    const what = describeWait(state);
    if (what) sightings.add({ kind: 'waiting', what });
    const flaw = rules.findingIn(state);
    // The holder was kept for so long by us, so a throw accuses nobody. But it is no pass.
    if (flaw === 'error') sightings.add({ kind: hasThrownRefusal(state) ? 'time limit' : 'throw' });
    else if (flaw) onCandidate(flaw, state, rules);
    else await this.searchAftermath(state, WAITER, search);
    return flaw !== undefined || this.searchLastTries(state, search);
  }

  /** False unless all were followed, and none needs more wake-ups than were searched. The next search then has those. */
  async follow(waits: Coverage['loneWaits'], search: Search): Promise<boolean> {
    const { rules, teacher, isOver } = search;
    const { model } = rules;
    const { sightings } = this;
    const followed = this.followed.get(model) ?? new Set();
    this.followed.set(model, followed);
    const surprises = model.surprises.length;
    for (const [kind, wait] of sightings.isBlind ? [] : waits) {
      if (followed.has(kind)) continue;
      if (isOver()) return false;
      const end = await waitToEnd(wait, rules, teacher, sightings);
      const wakes = await countWakesNeeded(wait, end, rules, teacher, sightings);
      if (wakes === 0) await this.searchAftermath(end, lastMover(wait) as number, search);
      if (!teacher.fits(model) || model.surprises.length > surprises) return false;
      followed.add(kind);
      if (wakes > (this.wakes ?? rules.wakes)) this.wakes = wakes;
    }
    return (this.wakes ?? 0) <= rules.wakes;
  }

  /** A waiter that gives up may have left something behind, or its work undone. That shows once the others have ended. */
  private async searchAftermath(end: State, who: number, search: Search): Promise<void> {
    const start = findGivingUp(end, who, search.rules);
    // It is small, and a pass may not rest on a part of it.
    if (start) await this.cover({ ...goOnFrom(start, search), isOver: () => false });
  }

  /** A waiter's last tries differ from the others: it may win one, and still give up. */
  private async searchLastTries(end: State, search: Search): Promise<boolean> {
    const gaveUp = findGivingUp(end, WAITER, search.rules);
    const start = gaveUp && findLastSleeps(gaveUp, WAITER);
    if (!start) return true;
    const longWait = { who: WAITER, wakes: stepOf(gaveUp, WAITER).refusals };
    return (await this.cover(goOnFrom(start, search, longWait))).complete;
  }
}
