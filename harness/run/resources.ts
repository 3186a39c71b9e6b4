import { setMaxListeners } from 'node:events';
import type { Site } from '../hosts/host.ts';
import { Barrier } from './barrier.ts';
import { Pool, type PoolOptions } from './pool.ts';

/** What the trials on one site share. */
export interface Resources {
  pool: Pool;
  barrier: Barrier;
  /** Ends the trials under way. */
  signal: AbortSignal;
  /** A trial waits for this before it has a second contender. */
  claimLane?(): Promise<void>;
}

export interface OpenResources extends Resources {
  /** Kills its workers, as an abort of the signal does. */
  close(): Promise<void>;
}

export function openResources(site: Site, signal: AbortSignal, options?: PoolOptions): OpenResources {
  const pool = new Pool(site, options);
  // Each trial under way listens too.
  const own = AbortSignal.any([signal]);
  setMaxListeners(0, own);
  const close = (): Promise<void> => {
    own.removeEventListener('abort', close);
    return pool.close();
  };
  own.addEventListener('abort', close);
  return { pool, barrier: new Barrier(site.pace.startMs), signal: own, close };
}

/** Gives `use` workers on `site`, and kills them all when it ends or `signal` aborts. */
export async function withResources<T>(
  site: Site,
  signal: AbortSignal,
  use: (resources: Resources) => Promise<T>,
  options?: PoolOptions,
): Promise<T> {
  const resources = openResources(site, signal, options);
  try {
    return await use(resources);
  } finally {
    await resources.close();
  }
}
