import type { Context } from '../../locks/support/contract.ts';
import { isTapped, runStep } from './node/intercept/steps.ts';
import type { Terms } from './protocol.ts';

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
  terms: Terms,
  dir: string,
  id: string,
  signal: () => AbortSignal,
  { lost, queued }: Pick<Context, 'lost' | 'queued'>,
): Context {
  const { leaseMs, renewMs, watchMs } = terms;
  // Copies, so that what a lock does to them ends with its trial.
  const host = { ...terms.host };
  const options = { ...terms.options };
  const path = `${dir}/lock`;
  const step = <T>(name: string, call: () => T): T =>
    isTapped() ? runStep({ kind: 'custom', name, path, args: [] }, call) : call();
  const context = { dir, path, id, leaseMs, renewMs, watchMs, host, options, lost, queued, step, [SIGNAL]: signal };
  return Object.defineProperty(context, 'signal', LAZY_SIGNAL) as typeof context & { signal: AbortSignal };
}
