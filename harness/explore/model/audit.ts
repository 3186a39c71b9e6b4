// Whether the lock can still be had, once nobody holds it or is in the middle of anything.
import { OLDEST_MS } from './ages.ts';
import { type Audit, DEAD_HOLDER, isAtRest, isWaiting, type Move, NEWCOMER, type State, stepOf } from './state.ts';

/** A subject tries at once, after each part of the wait, and once more: recovery may take several steps. */
const WAIT_PARTS = 3;
const TRIES = WAIT_PARTS + 2;
/** Recovery may also have several stages, each with a wait of its own. */
const AGEINGS = 3;
const TRIES_WHEN_AGED = 3;
/** Beyond these, one acquire, renew or release is taken to be going round for ever. */
export const MAX_CALLS = { module: 100, program: 1000 };
export const MAX_SLEEPS = 32;

/** How often a subject tries at most, in a wait that is simulated. */
export function countMostTries(isProgram: boolean): number {
  return isProgram ? 50 : 400;
}

export function hostOf(who: number, hosts: number): number {
  if (who >= NEWCOMER) return who - NEWCOMER;
  return who === DEAD_HOLDER ? 0 : who % hosts;
}

/**
 * Those who are waiting for the lock, or else a newcomer on each victim's host, since a lock may leave recovery to that
 * host. Undefined while anybody is in the middle of something.
 */
export function beginAudit({ contenders }: State, hosts: number): Move | undefined {
  const waiters: number[] = [];
  const victims = new Set<number>();
  for (const [who, one] of contenders.entries()) {
    if (one?.dead) victims.add(hostOf(who, hosts));
    else if (one && isWaiting(one.step)) waiters.push(who);
    else if (one && !isAtRest(one.step)) return undefined;
  }
  const unattended = [...victims].filter((host) => !waiters.some((who) => hostOf(who, hosts) === host));
  const subjects = [...waiters, ...unattended.map((host) => NEWCOMER + host)];
  return { type: 'audit', subjects: subjects.length > 0 ? subjects : [NEWCOMER] };
}

/** Whether somebody has started, and all who have are dead or at the end of a round. */
export function haveAllEnded({ contenders }: State): boolean {
  return contenders.some(Boolean) && contenders.every((one) => !one || one.dead || isAtRest(one.step));
}

function triesOf(state: State, { subjects, refusals }: Audit, { freeRefusals }: AuditTerms): number[] {
  return subjects.map((who, index) => stepOf(state, who).refusals - (refusals[index] as number) - freeRefusals);
}

export interface AuditTerms {
  wedgeAfterMs: number;
  agesInAudits?: boolean;
  /** How often a process on its own is refused, or sleeps, before it has the free lock. That uses up no round or try. */
  freeRefusals: number;
  /** In place of the usual few. */
  tries?: number;
}

function countTriesDue({ isTimed }: Audit, { agesInAudits, tries }: AuditTerms): number {
  return tries ?? TRIES + (isTimed && agesInAudits ? AGEINGS * TRIES_WHEN_AGED : 0);
}

/** Undefined when the audit is over. */
export function nextInAudit(state: State, audit: Audit, terms: AuditTerms): Move | undefined {
  const tries = triesOf(state, audit, terms);
  const fewest = Math.min(...tries);
  const isOver = audit.isWon || audit.subjects.some((who) => stepOf(state, who).isCutShort);
  if (isOver || fewest >= countTriesDue(audit, terms)) return undefined;
  const ageingsDue = Math.min(AGEINGS, Math.ceil((fewest - TRIES + 1) / TRIES_WHEN_AGED));
  if ((audit.ageings ?? 0) < ageingsDue) return { type: 'pause', ms: OLDEST_MS };
  const ms = Math.ceil(terms.wedgeAfterMs / WAIT_PARTS);
  if (state.timeMs - audit.sinceMs < Math.min(fewest, WAIT_PARTS) * ms) return { type: 'pause', ms };
  return { type: 'step', who: audit.subjects[tries.indexOf(fewest)] as number };
}

/**
 * Undefined unless all have had all their tries in vain. `asleep`: one that was waiting, or has held, has a timer too
 * long to have fired, so there is no proof of a wedge.
 */
export function concludeAudit(state: State, audit: Audit, terms: AuditTerms): 'wedged' | 'asleep' | undefined {
  const { wedgeAfterMs } = terms;
  // After so long, a waiter's own time limit may rightly have run out.
  const gaveUp = audit.ageings && audit.subjects.some((who) => stepOf(state, who).outcome === 'error');
  if (!gaveUp && triesOf(state, audit, terms).some((tries) => tries < countTriesDue(audit, terms))) return undefined;
  const sleepsLong = (who: number): boolean => {
    const { next } = stepOf(state, who);
    const { forMs = 0, longestMs = 0 } = next.at === 'sleeping' ? next : {};
    return who < NEWCOMER && longestMs > Math.max(forMs, wedgeAfterMs / WAIT_PARTS);
  };
  const lingers = state.contenders.some(
    (one) => one?.dead === false && one.step.next.at === 'begin' && one.step.next.lingers,
  );
  return lingers || audit.subjects.some(sleepsLong) ? 'asleep' : 'wedged';
}
