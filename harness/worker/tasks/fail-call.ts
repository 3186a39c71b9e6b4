// Fails one of the lock's calls, once, with the error that Node would throw for that errno.
import { constants } from 'node:os';
import { getSystemErrorName } from 'node:util';
import type { CallRecord } from '../../history/events.ts';
import { addTap, type Injection, type NodeCall } from '../intercept/steps.ts';
import type { Session } from '../session.ts';
import { callCounter } from '../taps.ts';

export type ErrnoName = keyof typeof constants.errno;

export interface CallFailure {
  call: Pick<CallRecord, 'phase' | 'index' | 'name'>;
  errno: ErrnoName;
  /** The call is made, and only its result is replaced. */
  afterEffect: boolean;
}

/** Node has no name for ESTALE, so a lock that compares `code` with 'ESTALE' misses it here as it would in the field. */
function systemError(name: ErrnoName, { name: syscall, path }: NodeCall): Error {
  const errno = -constants.errno[name];
  const code = getSystemErrorName(errno);
  return Object.assign(new Error(`${code}: injected failure, ${syscall} '${path}'`), { errno, code, syscall, path });
}

export default function failCall(session: Session, input: unknown): void {
  const { call: wanted, errno, afterEffect } = input as CallFailure;
  const count = callCounter(session);
  const remove = addTap({
    before(call: NodeCall): Injection | undefined {
      const { phase, index, name } = count(call);
      if (phase !== wanted.phase || index !== wanted.index || name !== wanted.name) return undefined;
      remove();
      session.injecting = true;
      session.report({ type: 'fired', kind: 'errno' });
      return { error: systemError(errno, call), afterEffect };
    },
  });
}
