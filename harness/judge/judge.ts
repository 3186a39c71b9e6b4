// The judge is pure: it sees one saved history and nothing else.
import { eventsOf, type History } from '../history/events.ts';
import { formatDuration } from '../support/duration.ts';
import { countRivals } from './contention.ts';
import { describeBrokenInvariant, describeDamage, judgeResource, type ResourceUse } from './damage.ts';
import { findFailures } from './errors.ts';
import { findMisfire, judgePause, type Pause } from './faults.ts';
import { describeUnsoundGrant, describeVoidGrant } from './grants.ts';
import { findHolds, type HoldRecord, type Interval, staleBeliefMs } from './holds.ts';
import { countLeaders, hasBlindOverlap, restsOnRenewal } from './overlap.ts';
import { judgeRecovery } from './recovery.ts';
import { judgeSpared } from './spared.ts';
import { judgeTraffic, type Traffic } from './traffic.ts';

/** Raised whenever one history could get another row. Trials are pooled only within one version. */
export const JUDGE_VERSION = 3;

/** In order of precedence: a trial's verdict is the first that applies, or else `ok`. */
export const FINDINGS = [
  'multi-leader',
  'damaged',
  'dropped',
  'error',
  'unsupported',
  'inconclusive',
  'wedged',
] as const;
export type Finding = (typeof FINDINGS)[number];
export type Verdict = Finding | 'ok';

/** The findings that accuse the lock. */
export const FLAWS = ['multi-leader', 'damaged', 'dropped', 'wedged'] as const;
export type Flaw = (typeof FLAWS)[number];

const RENEWAL_REMARK = 'one was entitled only because its renew() had returned true, which promises a whole new lease';

export interface Judgement {
  verdict: Verdict;
  /** Each finding that applies, with its reason. */
  findings: Partial<Record<Finding, string>>;
  holds: HoldRecord[];
  maxLeaders: number;
  /** The contenders that were entitled together when there were most. */
  leaders: number[];
  /** Said with a finding of two leaders, if it rests on the lock's own word. */
  remark?: string;
  overlaps: Interval[];
  gap?: Interval;
  gapBoundsMs?: [low: number, high: number];
  /** Attempts that overlapped the one that won a volley. */
  rivals?: number;
  /** The longest that any holder believed past its deadline. Only for locks that expire. */
  staleBeliefMs?: number;
  faults: string[];
  /** Undefined if the trial tried no fault. */
  faultFired?: boolean;
  expectedErrors: number;
  /** Those of them that were a waiter's time limit. */
  waitsGivenUp: number;
  resource?: ResourceUse;
  pause?: Pause;
  traffic?: Traffic;
}

export function isJudged(verdict: Verdict): boolean {
  return verdict !== 'error' && verdict !== 'unsupported' && verdict !== 'inconclusive';
}

export function countFlaws(counts: Record<Flaw, number>): number {
  return FLAWS.reduce((sum, flaw) => sum + counts[flaw], 0);
}

export function totalMs(intervals: readonly Interval[]): number {
  return intervals.reduce((sum, { start, end }) => sum + end - start, 0);
}

export function judge(history: History): Judgement {
  const holds = findHolds(history);
  const { maxLeaders, leaders, overlaps } = countLeaders(holds);
  const { error, unsupported, expectedErrors, waitsGivenUp } = findFailures(history);
  const { gap, gapBoundsMs, wedge, doubt } = judgeRecovery(history, holds);
  const misfire = findMisfire(history, holds);
  const { dropped, lapse } = judgeSpared(history, holds);
  const faults = eventsOf(history, 'fault').map(({ label }) => label);
  const resource = judgeResource(history);
  const paused = new Set(
    eventsOf(history, 'fault').flatMap(({ kind, who, onHolder }) => (kind === 'pause' && !onHolder ? [who] : [])),
  );
  const blind = history.header.expires && maxLeaders < 2 && hasBlindOverlap(holds, paused);
  const remark = restsOnRenewal(holds, overlaps) ? RENEWAL_REMARK : undefined;
  const wasChecked = eventsOf(history, 'invariant').length > 0 && eventsOf(history, 'ended').some(({ wins }) => wins);
  const showedNothing = holds.length === 0 && !wasChecked && !wedge && !error && !unsupported;

  const findings: Judgement['findings'] = {
    'multi-leader':
      maxLeaders > 1
        ? `contenders ${leaders.join(', ')} led at once; two or more led for ${formatDuration(totalMs(overlaps))}${remark ? `; ${remark}` : ''}`
        : undefined,
    damaged: describeDamage(resource) ?? describeBrokenInvariant(history) ?? describeUnsoundGrant(history),
    dropped,
    error,
    unsupported,
    inconclusive:
      eventsOf(history, 'inconclusive')[0]?.message ??
      misfire ??
      doubt ??
      (maxLeaders < 2 ? lapse : undefined) ??
      (blind ? 'two believed that they led, but an acquire had outlasted its lease; raise --lease' : undefined) ??
      describeVoidGrant(history) ??
      (showedNothing ? 'nobody ever held the lock' : undefined),
    wedged: wedge,
  };
  const verdict = FINDINGS.find((finding) => findings[finding] !== undefined) ?? 'ok';
  const explanation = history.header.explains?.[verdict];
  if (explanation && verdict !== 'ok') findings[verdict] = `${explanation} (${findings[verdict]})`;
  const measuresBelief = history.header.expires && holds.length > 0;
  return {
    verdict,
    findings,
    holds,
    maxLeaders,
    leaders,
    remark,
    overlaps,
    ...(isJudged(verdict) && !misfire && { gap, gapBoundsMs }),
    rivals: countRivals(history),
    staleBeliefMs: measuresBelief ? holds.reduce((most, hold) => Math.max(most, staleBeliefMs(hold)), 0) : undefined,
    faults: [...new Set(faults)],
    faultFired: faults.length > 0 ? misfire === undefined : undefined,
    expectedErrors,
    waitsGivenUp,
    resource,
    pause: judgePause(history, holds),
    traffic: judgeTraffic(history),
  };
}
