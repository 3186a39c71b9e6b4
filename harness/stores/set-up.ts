// Runs each lock's `setUp` once, before any trial, and undoes it when the run ends.
import { setMaxListeners } from 'node:events';
import type { Service } from '../../locks/support/contract.ts';
import { loadHere } from '../loading/inspect.ts';
import type { LockUnderTest, ReadyLock } from '../run/lock-under-test.ts';
import { codeOf, HarnessError, messageOf, UsageError } from '../support/errors.ts';
import { settlesWithin } from '../support/waiting.ts';
import type { LocalServers } from './servers.ts';

const SET_UP_PATIENCE_MS = 150_000;
const CLOSE_PATIENCE_MS = 10_000;

export class SetUps {
  private readonly signal: AbortSignal;
  private readonly contexts: LocalServers[] = [];
  private readonly services: Service[] = [];

  constructor(signal: AbortSignal) {
    // Each lock listens, and Node would warn of a leak past ten.
    this.signal = AbortSignal.any([signal]);
    setMaxListeners(0, this.signal);
  }

  /** `procs` is the most contenders in any one trial. */
  async ready(locks: readonly LockUnderTest[], procs: number): Promise<ReadyLock[]> {
    const ready: ReadyLock[] = [];
    for (const lock of locks) ready.push(lock.info.setsUp && !lock.unsupported ? await this.setUp(lock, procs) : lock);
    return ready;
  }

  /** The results are saved by now, so a store that has gone away is no reason to fail. */
  async close(): Promise<void> {
    const closing = this.services.map(async (service) => service.close?.());
    if (closing.length > 0) await settlesWithin(Promise.allSettled(closing), CLOSE_PATIENCE_MS);
    await Promise.all(this.contexts.map((context) => context.close()));
  }

  private async setUp(lock: LockUnderTest, procs: number): Promise<ReadyLock> {
    const { LocalServers } = await import('./servers.ts');
    const openServers = (): LocalServers => new LocalServers(lock.options, procs, this.signal);
    const context = openServers();
    this.contexts.push(context);
    try {
      const starting = loadHere(lock.module).then((module) => module.setUp?.(context));
      const aborted = new Promise((done) => this.signal.addEventListener('abort', done, { once: true }));
      if (!(await settlesWithin(Promise.race([starting, aborted]), SET_UP_PATIENCE_MS))) throw new Error('it hung');
      this.signal.throwIfAborted();
      const service = (await starting) ?? {};
      this.services.push(service);
      return { ...lock, info: { ...lock.info, version: service.version ?? lock.info.version }, service, openServers };
    } catch (error) {
      if (codeOf(error) === 'ELOCKUNSUPPORTED') return { ...lock, unsupported: messageOf(error) };
      if (error instanceof HarnessError) throw error;
      throw new UsageError(`cannot set up the lock ${lock.spec}: ${messageOf(error)}`, { cause: error });
    }
  }
}
