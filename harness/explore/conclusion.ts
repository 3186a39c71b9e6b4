// What a search has shown, what it rests on, and what it did not try.
import type { StepResult } from '../calls/held-contender.ts';
import type { Sightings } from '../calls/sightings.ts';
import { ONE_SHOT } from '../run/lock-under-test.ts';
import { formatDuration } from '../support/duration.ts';
import { LOST_CONTACT, type SearchOver } from './driver/executor.ts';
import type { Findings } from './driver/findings.ts';
import type { VariationSearch } from './driver/variation-search.ts';
import { OLDEST_MS } from './model/ages.ts';
import { MAX_CALLS, MAX_SLEEPS } from './model/audit.ts';
import { covers, describeBounds, widestOf } from './model/bounds.ts';
import type { Surprise } from './model/model.ts';
import { type Bounds, MAX_PROCS } from './model/state.ts';
import type { SearchPlan } from './search-plan.ts';
import { sayStop } from './trace-table.ts';
import { hasSample } from './variations.ts';

export interface SearchEnd {
  /** `stopped`: it had found both two leaders and a wedge. */
  end: 'exhausted' | 'budget' | 'stopped' | 'unsupported' | 'error';
  detail: string;
  /** If it is `exhausted`: what was covered, in the words with which `detail` begins. */
  scope?: string;
  /** No schedule within the bounds has two leaders or damage, whether or not wedges are ruled out too. */
  keepsExclusion?: boolean;
  /** Within each of these bounds there is no kind of flaw but those that were found. */
  covered?: Bounds[];
  /** It took over from a dead holder, but only after the wedge deadline. */
  recoversLate?: boolean;
  /** What that rests on. */
  assumed?: string[];
  /** The lock works out of sight, so an error may be the explorer's doing. */
  isBlind?: boolean;
  /** The tracer would see that work. */
  needsTracer?: boolean;
  /** It reads a clock, and never took over from a dead holder. It may do so after longer pauses than were tried. */
  mayNeedLongerPause?: boolean;
  /** Each with the flag that would try it. */
  untried?: string[];
}

export interface SearchFacts {
  plan: SearchPlan;
  findings: Pick<Findings, 'confirmed' | 'doubts' | 'hasFoundAll'>;
  /** The usual one first. */
  searches: readonly VariationSearch[];
  sightings: Sightings;
  expires: boolean;
  rungs: readonly Bounds[];
  finished: boolean;
  stop?: SearchOver;
}

export const FOUND_ALL: SearchEnd = { end: 'stopped', detail: 'the search stopped at two leaders and a wedge' };

export function describePass(scope: string, assumed: readonly string[]): string {
  return assumed.length > 0 ? `${scope}; assumed: ${assumed.join('; ')}` : scope;
}

function describeSurprise({ step, known, seen }: Surprise): string {
  const say = ({ result, claims, next }: StepResult): string =>
    [result, ...claims, `then ${sayStop(next)}`].filter(Boolean).join(', ');
  return `the lock does different things in the same schedule: "${sayStop(step)}" gave "${say(known)}" once, and "${say(seen)}" another time`;
}

function describeStarts({ plan, searches }: SearchFacts): string {
  const starts = searches[0]?.known?.stale ? plan.starts : (['free'] as const);
  const words = { free: 'a free lock', 'dead-holder': 'the lock of a holder that was killed beforehand' };
  const wakes = Math.max(0, ...searches.map(({ waits }) => waits.wakes ?? 0));
  const waits = wakes > 0 ? `, with the ${wakes} wake-ups that a waiter was seen to need` : '';
  return starts.map((start) => `from ${words[start]}`).join(' and ') + waits;
}

function describeCoverage(facts: SearchFacts): string {
  const { plan, searches, rungs } = facts;
  // A rung is listed only once it is known which variations matter in it. One without a clock stands for any pauses.
  const isListed = (bounds: Bounds): boolean =>
    rungs.some((rung) => covers(rung, Number.isFinite(bounds.pauses) ? bounds : { ...bounds, pauses: 0 }));
  const covered = (searches[0]?.exhausted ?? [])
    .filter((bounds) => bounds.procs > 1 && isListed(bounds) && searches.every((search) => search.hasCovered(bounds)))
    .map((bounds) => ({ ...bounds, pauses: Math.min(bounds.pauses, plan.bounds.pauses) }));
  const widest = widestOf(covered);
  const how = plan.strategy === 'random' ? 'random walks within' : 'the search of';
  const shown = widest.length > 0 ? `; covered in full: ${widest.map(describeBounds).join('; ')}` : '';
  return `the budget ended ${how} ${describeBounds(plan.bounds)}, ${describeStarts(facts)}${shown}`;
}

/** Why exclusion is not shown even within the rungs that were searched to the end, if it is not. */
function findDoubt({ findings, searches, sightings }: SearchFacts): string | undefined {
  const [doubt] = [...findings.doubts].filter(([flaw]) => flaw !== 'wedged');
  if (doubt) return doubt[1];
  const surprise = searches.flatMap(({ known }) => known?.model.surprises ?? [])[0];
  const draws = sightings.named('draw');
  if (surprise) return describeSurprise(surprise) + (draws ? `; it makes random draws with ${draws}` : '');
  if (searches.some(({ variations }) => hasSample(variations))) {
    return `a random draw with ${draws} picks what the lock does, and only the usual, lowest and highest draws were tried`;
  }
  if (searches.some(({ blindOverlap }) => blindOverlap)) {
    return 'two believed that they led just after a wait that had outlasted a lease, so the judge cannot say who was entitled; test it through a tryAcquire()';
  }
  if (searches.some(({ cutShort }) => cutShort))
    return `some schedules were cut short, after ${searches[0]?.known?.terms.maxCalls ?? MAX_CALLS.module} calls in a row or ${MAX_SLEEPS} sleeps in one attempt`;
  return undefined;
}

function findWedgeGap({ findings, searches, sightings }: SearchFacts): string | undefined {
  if (findings.confirmed.has('wedged')) return undefined;
  if (searches[0]?.known?.terms.mayBeDone) return ONE_SHOT;
  const timer = sightings.named('long timer');
  const loop = sightings.has('program') ? ', or if a run leaves a loop behind, use `lockrace run --exp churn`' : '';
  const remedy = `${timer && `shorten its timer of ${timer}, or `}raise --wedge-after${loop}`;
  const open = `a contender was still asleep or retrying beside a lock that nobody held; ${remedy}`;
  return findings.doubts.get('wedged') ?? (searches.some(({ auditOpen }) => auditOpen) ? open : undefined);
}

function listUntried({ plan: { bounds, starts, pauseMs, agesInPauses } }: SearchFacts, isTimed: boolean): string[] {
  const { procs, rounds, crashes, pauses } = bounds;
  return [
    procs < MAX_PROCS && `${procs + 1} processes (--procs ${procs + 1})`,
    `${rounds + 1} attempts each (--rounds ${rounds + 1})`,
    `${crashes === 0 ? 'a crash' : 'another crash'} in the middle of a schedule (--crashes ${crashes + 1})`,
    !starts.includes('dead-holder') && "a dead holder's lock (--from dead-holder)",
    !starts.includes('free') && 'a free lock (--from free)',
    isTimed && `${pauses === 0 ? 'a pause' : 'another pause'} (--pauses ${pauses + 1})`,
    isTimed &&
      (agesInPauses
        ? `pauses between ${formatDuration(pauseMs)} and ${formatDuration(OLDEST_MS)} (--pause-for)`
        : `a threshold above ${formatDuration(pauseMs)} (--pause-for)`),
    'failing calls, wrong clocks and other surroundings (lockrace run --exp all)',
  ].filter((one) => one !== false);
}

export function conclude(facts: SearchFacts): SearchEnd {
  const { plan, findings, searches, sightings, stop } = facts;
  const { confirmed, doubts } = findings;
  const { isBlind } = sightings;
  // Once a lock has contradicted itself, the search may give orders that no longer fit.
  const isOwnDoing = stop?.message === LOST_CONTACT && searches.some(({ known }) => known?.model.surprises.length);
  if (stop && !isOwnDoing && !(isBlind && stop.verdict === 'error')) return { end: stop.verdict, detail: stop.message };
  if (findings.hasFoundAll) return { ...FOUND_ALL };
  const unseen = sightings.list('blind', 'unseen');
  if (unseen.length > 0)
    return { end: 'unsupported', detail: unseen.join('; '), isBlind, needsTracer: sightings.needsTracer };

  const readsClock = searches.some(({ known }) => known?.model.timed);
  const doubt = findDoubt(facts);
  const gap = doubt ?? (facts.finished ? undefined : describeCoverage(facts));
  const assumed = sightings.list('assumed');
  const common = {
    assumed,
    recoversLate: sightings.has('slow recovery'),
    covered: (doubt ?? findWedgeGap(facts)) ? [] : widestOf(facts.rungs),
    keepsExclusion: gap === undefined && !confirmed.has('multi-leader') && !confirmed.has('damaged'),
    mayNeedLongerPause: readsClock && !plan.agesInAudits && (confirmed.has('wedged') || doubts.has('wedged')),
    untried: listUntried(facts, readsClock || facts.expires),
  };
  const why = gap ?? findWedgeGap(facts);
  if (why) return { ...common, end: 'budget', detail: why };
  const scope = `every schedule of ${describeBounds(plan.bounds)} was covered, ${describeStarts(facts)}`;
  return { ...common, end: 'exhausted', scope, detail: describePass(scope, assumed) };
}
