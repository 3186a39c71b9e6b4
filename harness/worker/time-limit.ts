// Whether what a waiting `acquire()` threw could be its own time limit.
import { constants } from 'node:os';
import { codeOf } from '../support/errors.ts';
import type { AnyLock } from './program/parts.ts';

const SHORTEST_LIMIT_MS = 50;
/** A lock that gives up may pass on its last refusal. */
const REFUSALS = ['EAGAIN', 'EBUSY', 'EEXIST', 'EINTR', 'ETIME', 'ETIMEDOUT', 'EWOULDBLOCK'];
const SLIPS = [RangeError, ReferenceError, SyntaxError, TypeError];

export function mayBeTimeLimit(lock: AnyLock, error: unknown, waitedMs: number): boolean {
  if (lock.tryAcquire || waitedMs < SHORTEST_LIMIT_MS) return false;
  if (lock.isProgram) return (error as { isReported?: boolean }).isReported === true;
  const code = codeOf(error) ?? '';
  const isFailedCall = code in constants.errno && !REFUSALS.includes(code);
  return !isFailedCall && !SLIPS.some((slip) => error instanceof slip);
}
