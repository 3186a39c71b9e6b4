// From a state that looks like a finding to one that is: shrunk, replayed, and judged.
import type { Sightings } from '../../calls/sightings.ts';
import type { History } from '../../history/events.ts';
import { markFatal } from '../fatal-call.ts';
import { countMostTries } from '../model/audit.ts';
import { findLateWin } from '../model/long-audit.ts';
import type { Rules } from '../model/rules.ts';
import type { Teacher } from '../model/search.ts';
import { shrink } from '../model/shrink.ts';
import type { Bounds, Flaw, State } from '../model/state.ts';
import type { Trace } from '../trace.ts';
import { hasSample, type Variation } from '../variations.ts';
import { draftTrace } from './make-trace.ts';
import { replay } from './replay.ts';
import type { SearchSite } from './search-site.ts';

/** Of each kind, in each search. More would only be the same artefact of the virtual clock again. */
const MAX_CANDIDATES = 4;

export interface Finding {
  trace: Trace;
  history: History;
  /** Those of the search that met it. */
  bounds: Bounds;
}

export interface Candidate {
  flaw: Flaw;
  state: State;
  rules: Rules;
  teacher: Teacher;
  variations: readonly Variation[];
}

/** A search stops there. */
export function hasFoundAll(confirmed: ReadonlyMap<Flaw, Finding>): boolean {
  return confirmed.has('multi-leader') && confirmed.has('wedged');
}

/** Works beside the search, since a replay mostly waits. */
export class Findings {
  readonly confirmed = new Map<Flaw, Finding>();
  /** Why a candidate of each kind was dropped. A search that dropped one has not shown that there is none. */
  readonly doubts = new Map<Flaw, string>();
  failure: { error: unknown } | undefined;

  private readonly site: SearchSite;
  private readonly sightings: Sightings;
  private readonly onFinding: (finding: Finding) => void;
  private readonly queues = new Map<Flaw, Promise<void>>();
  private readonly taken = new Map<string, number>();
  private isClosing = false;

  constructor(site: SearchSite, sightings: Sightings, onFinding: (finding: Finding) => void) {
    this.site = site;
    this.sightings = sightings;
    this.onFinding = onFinding;
  }

  get hasFoundAll(): boolean {
    return hasFoundAll(this.confirmed);
  }

  /** Whether another candidate of this kind would be looked at. */
  wants(flaw: Flaw, variations: readonly Variation[]): boolean {
    return !this.isSettled(flaw) && (this.taken.get(`${flaw} ${variations}`) ?? 0) < MAX_CANDIDATES;
  }

  offer(candidate: Candidate): void {
    const { flaw, variations } = candidate;
    if (!this.wants(flaw, variations)) return;
    const key = `${flaw} ${variations}`;
    this.taken.set(key, (this.taken.get(key) ?? 0) + 1);
    const next = (this.queues.get(flaw) ?? Promise.resolve()).then(() => this.confirm(candidate));
    this.queues.set(
      flaw,
      next.catch((error: unknown) => void (this.failure ??= { error })),
    );
  }

  /** Waits for the replays. With `soon`, a kind that has failed one already gets no other. */
  async settle(soon: boolean): Promise<void> {
    this.isClosing = soon;
    await Promise.all(this.queues.values());
  }

  /** Where exclusion is broken, calls fail as a matter of course. */
  private isSettled(flaw: Flaw): boolean {
    return this.confirmed.has(flaw) || (flaw === 'error' && this.confirmed.has('multi-leader'));
  }

  private async confirm({ flaw, state, rules, teacher, variations }: Candidate): Promise<void> {
    if (this.isSettled(flaw) || this.failure || (this.isClosing && this.doubts.has(flaw))) return;
    const shrunk = await shrink(state, flaw, rules, teacher);
    // A deadline that the user has set is the only one, but no wedge may rest on a run of rare draws.
    if (flaw === 'wedged' && (rules.terms.agesInAudits || hasSample(variations))) {
      const tries = countMostTries(this.sightings.has('program'));
      const refusals = await findLateWin(shrunk, tries, rules, teacher);
      if (refusals !== undefined) {
        const timer = this.sightings.named('long timer');
        const remedy = timer && `; if its timer of ${timer} did that, shorten it`;
        this.doubts.set(
          flaw,
          `a lock that nobody held was had only after ${refusals} refusals, more than a search tries${remedy}`,
        );
        return;
      }
    }
    const draft = draftTrace(shrunk, flaw, this.site, variations, rules.model.traits.quiet);
    const { realTime } = this.sightings;
    if (draft.waits === 'simulated' && realTime !== undefined) {
      this.doubts.set(
        flaw,
        `a schedule that was ${flaw} has waits that cannot be simulated, since the lock may go by ${realTime}; use \`lockrace run\``,
      );
      return;
    }
    const { status, detail, followed, history } = await replay(draft, this.site);
    if (status !== 'reproduced') {
      this.doubts.set(flaw, `a schedule that was ${flaw} under the virtual clock was not in its replay: ${detail}`);
      return;
    }
    const finding = {
      trace: { ...draft, detail, steps: draft.tracer ? markFatal(followed, flaw) : followed },
      history,
      bounds: rules.bounds,
    };
    this.confirmed.set(flaw, finding);
    this.doubts.delete(flaw);
    this.onFinding(finding);
  }
}
