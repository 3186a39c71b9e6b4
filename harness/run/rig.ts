import { setMaxListeners } from 'node:events';
import type { Site } from '../hosts/host.ts';
import { Barrier } from './barrier.ts';
import { Pool } from './pool.ts';
import type { Rig } from './stage.ts';

export interface OpenRig extends Rig {
  /** Kills its workers, as an abort of the signal does. */
  close(): Promise<void>;
}

export function openRig(site: Site, signal: AbortSignal): OpenRig {
  const pool = new Pool(site);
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
export async function withRig<T>(site: Site, signal: AbortSignal, use: (rig: Rig) => Promise<T>): Promise<T> {
  const rig = openRig(site, signal);
  try {
    return await use(rig);
  } finally {
    await rig.close();
  }
}
