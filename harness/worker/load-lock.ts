import { pathToFileURL } from 'node:url';
import type { Hold, Lock } from '../../locks/support/contract.ts';
import type { LockInfo } from './protocol.ts';

type Exported = ReturnType<NodeJS.Require>;

function findBreach(lock: Partial<Record<keyof Lock, unknown>> | null | undefined): string | undefined {
  if (typeof lock !== 'object' || lock === null) return 'its default export is not an object';
  if (typeof lock.name !== 'string' || lock.name.trim() === '') return 'it has no "name"';
  if (lock.tryAcquire === undefined && lock.acquire === undefined && !('runOnce' in lock))
    return 'it has neither tryAcquire() nor acquire()';
  const types = {
    tryAcquire: 'function',
    acquire: 'function',
    expires: 'boolean',
    reentrant: 'boolean',
    tokensRise: 'boolean',
    version: 'string',
  } as const;
  for (const [key, type] of Object.entries(types)) {
    const value = lock[key as keyof Lock];
    if (value !== undefined && typeof value !== type) return `"${key}" is not a ${type}`;
  }
  const { minLeaseMs = 0, knownOptions = {} } = lock;
  if (typeof knownOptions !== 'object' || !Object.values(knownOptions ?? [0]).every(Array.isArray))
    return '"knownOptions" is not an object with a list of values for each option';
  return typeof minLeaseMs === 'number' && minLeaseMs >= 0 && minLeaseMs < 2 ** 30
    ? undefined
    : '"minLeaseMs" is not a number of milliseconds';
}

export async function loadLock(module: string, require: (module: string) => Exported): Promise<Lock> {
  // `require` is much the quicker to start.
  const exported = module.endsWith('.cjs') ? require(module) : (await import(pathToFileURL(module).href)).default;
  // CommonJS that was compiled from `export default` has its export one level down.
  const lock = exported?.__esModule ? exported.default : exported;
  const breach = findBreach(lock);
  if (breach) throw new Error(`it does not fit the lock contract: ${breach}`);
  return lock;
}

export function describeLock(lock: Lock): LockInfo {
  const {
    name,
    description,
    library,
    version,
    expires = false,
    reentrant,
    tokensRise,
    minLeaseMs,
    clockTicksMs,
  } = lock;
  const has = { blocking: !lock.tryAcquire, setsUp: lock.setUp !== undefined, connects: lock.connect !== undefined };
  return {
    name,
    description,
    library,
    version,
    expires,
    reentrant,
    tokensRise,
    minLeaseMs,
    clockTicksMs,
    knownOptions: lock.knownOptions,
    ...has,
  };
}

/** Anything but a hold or a plain refusal is an error: guessing what it meant could accuse the lock. */
export function checkHold(value: unknown, blocking: boolean): Hold | null {
  if (value === null && !blocking) return null;
  const hold = value as Partial<Hold> | null | undefined;
  if (typeof hold?.release !== 'function') {
    const expected = blocking ? 'acquire() must return a hold' : 'tryAcquire() must return null or a hold';
    throw new TypeError(`${expected} with a release() function, but returned ${hold === null ? 'null' : typeof hold}`);
  }
  if (hold.token !== undefined && !Number.isFinite(hold.token)) throw new TypeError("the hold's token is not a number");
  return hold as Hold;
}
