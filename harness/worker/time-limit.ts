// Whether what a waiting `acquire()` threw could be its own time limit. In doubt it is not, and stays an error.
import { constants } from 'node:os';
import type { Context } from '../../locks/support/contract.ts';
import { now } from '../support/clock.ts';
import { findSpeltErrnos } from '../support/errno-words.ts';
import { codeOf, listCauses, messageOf } from '../support/errors.ts';
import type { NodeCall, Outcome, Tap } from './node/intercept/steps.ts';
import type { AnyLock } from './program/parts.ts';

/** An `acquire()` that throws sooner has not waited. */
const SHORTEST_LIMIT_MS = 50;
/** A lock that gives up may pass on its last refusal. */
const REFUSALS = /^E(ADDRINUSE|AGAIN|BUSY|EXIST|LOCKED|NOTEMPTY|TIME|TIMEDOUT|WOULDBLOCK)$/;
/** Libraries have no code in common for it. */
const GIVING_UP =
  /time[d _-]*out|time limit|deadline|too long|g[ai]ve up|\b(re)?tries|retry (count|limit)|AbortError|attempts|busy|in use\b|\bheld|\blocked|acquisition failed|(not|n't|unable to|failed to) (acquire|get|obtain|take|lock)/i;
/** A mistake in the code, by its name or its words, in the commoner languages. */
const SLIPS =
  /\b(Assertion|Attribute|Index|Key|Name|NoMethod|Range|Reference|Syntax|Type|UnboundLocal|ZeroDivision)Error\b|NullPointerException|is not defined|has no attribute|undefined method|not associated with a value|referenced before assignment|nil pointer/;
/** A time limit may come as a signal or a cancellation. */
const INTERRUPTIONS = ['EINTR', 'ECANCELED'];

/** What its code, name and words say: that it gave up, that something else went wrong, or neither. */
function readError(error: unknown, { context }: Waiter, refusal?: unknown): 'limit' | 'fault' | undefined {
  const { name = '' } = Object(error) as Partial<Error>;
  const words = [messageOf(error), ...listCauses(error)];
  const text = [codeOf(error) ?? '', ...words]
    .join(': ')
    // A path may have any word in it.
    .replaceAll(context.dir, '/')
    .replace(/(?<!\w)\/[^\s'"`,:;()[\]{}]*/g, '');
  // A lock may be refused with any code, and give that as the reason why it has given up.
  const isQuoted = refusal !== undefined && refusal !== error && words.some((one) => one.includes(messageOf(refusal)));
  const spelt = findSpeltErrnos(text).filter((code) => !INTERRUPTIONS.includes(code));
  const codes = [...(text.match(/\bE[A-Z]+\b/g) ?? []), ...spelt];
  const isFailure = (code: string): boolean =>
    code in constants.errno && !REFUSALS.test(code) && !(isQuoted && code === codeOf(refusal));
  if (SLIPS.test(`${name} ${text}`) || codes.some(isFailure)) return 'fault';
  return codes.some((code) => REFUSALS.test(code)) || GIVING_UP.test(`${name} ${text}`) ? 'limit' : undefined;
}

/** A program's exit, whatever it printed, or a lock's word that it cannot work here. */
function isNoThrow(error: unknown, { lock }: Waiter): boolean {
  const { isReported } = Object(error) as { isReported?: boolean };
  return (lock.isProgram && !isReported) || codeOf(error) === 'ELOCKUNSUPPORTED';
}

/** It says what went wrong, so it is surely no time limit. A program may print of failures that it has put up with. */
export function namesFault(error: unknown, waiter: Waiter): boolean {
  return isNoThrow(error, waiter) ? SLIPS.test(messageOf(error)) : readError(error, waiter) === 'fault';
}

/** Of a program's error there are only its words. */
function isPassedOn(failure: unknown, error: unknown, { lock }: Waiter): boolean {
  if (!lock.isProgram) return failure === error;
  const text = messageOf(error);
  return [...text.split(/\W+/), ...findSpeltErrnos(text)].includes(String(codeOf(failure)));
}

/** `unclear` is an error too, after a wait and in words that are not known. */
export type ThrowKind = 'refusal' | 'doubt' | 'unclear' | 'error';

export interface Waiter {
  lock: AnyLock;
  context: Context;
  isExplored: boolean;
  isSearched: boolean;
}

/** What one `acquire()` has met. */
export class WaitLog implements Tap {
  private readonly kinds = new Set<string>();
  /** The last failure that was the first of its kind, until the lock has slept and looked again. */
  private news: { error: unknown; at: number; lastCallAt: number; hasSlept?: boolean } | undefined;
  /** The last failure, if the lock has put up with its kind before. */
  private refusal: unknown;
  private wasRefused = false;

  after({ name }: NodeCall, outcome: Outcome): void {
    if (this.news?.hasSlept) this.news = undefined;
    if (this.news) this.news.lastCallAt = now();
    if (!outcome.failed) return;
    const kind = `${name} ${codeOf(outcome.error)}`;
    this.refusal = this.kinds.has(kind) ? outcome.error : undefined;
    if (!this.kinds.has(kind)) this.news = { error: outcome.error, at: now(), lastCallAt: now() };
    this.kinds.add(kind);
  }

  /** The explorer has seen it sleep. */
  markRefused(): void {
    this.wasRefused = true;
    if (this.news) this.news.hasSlept = true;
  }

  /** `doubt` is left to the judge, which knows whether the lock was taken, or to the search, which knows of pauses. */
  classify(waiter: Waiter, error: unknown, waitedMs: number): ThrowKind {
    const { isExplored, isSearched } = waiter;
    if (isNoThrow(error, waiter)) return 'error';
    const reading = readError(error, waiter, this.refusal);
    if (reading === 'fault') return 'error';
    if (!reading) return !isExplored && waitedMs >= SHORTEST_LIMIT_MS ? 'unclear' : 'error';
    // A lock that passes on the first failure of a kind, and has not looked since, has not tired of them, but forgotten to catch them.
    const news = this.news && isPassedOn(this.news.error, error, waiter) ? this.news : undefined;
    if (!isExplored) return (news ? news.lastCallAt - news.at : waitedMs) < SHORTEST_LIMIT_MS ? 'error' : 'doubt';
    if (this.wasRefused && !news) return 'refusal';
    return isSearched ? 'doubt' : 'error';
  }
}
