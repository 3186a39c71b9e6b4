import type { Context } from '../../locks/support/contract.ts';
import { isTapped, runStep } from './intercept/steps.ts';
import type { Seat } from './protocol.ts';

const SIGNAL = Symbol('signal');

// One getter for all contexts: a new one each time would give each context a shape of its own, and slow every lock.
const LAZY_SIGNAL: PropertyDescriptor = {
  enumerable: true,
  get(this: { [SIGNAL]: () => AbortSignal }): AbortSignal {
    return this[SIGNAL]();
  },
};

/** `signal` is called only if the lock asks for it, since making one is costly. */
export function createContext(
  seat: Seat,
  signal: () => AbortSignal,
  { lost, queued }: Pick<Context, 'lost' | 'queued'>,
): Context {
  const { dir, id, leaseMs, renewMs, watchMs, host, options } = seat;
  const path = `${dir}/lock`;
  const step = <T>(name: string, call: () => T): T =>
    isTapped() ? runStep({ kind: 'custom', name, path, args: [] }, call) : call();
  const context = { dir, path, id, leaseMs, renewMs, watchMs, host, options, lost, queued, step, [SIGNAL]: signal };
  return Object.defineProperty(context, 'signal', LAZY_SIGNAL) as typeof context & { signal: AbortSignal };
}
