import type { Site } from '../hosts/host.ts';
import { Barrier } from './barrier.ts';
import { Pool } from './pool.ts';
import type { Rig } from './stage.ts';

/** Gives `use` workers on `site`, and kills them all when it ends or `signal` aborts. */
export async function withRig<T>(site: Site, signal: AbortSignal, use: (rig: Rig) => Promise<T>): Promise<T> {
  const pool = new Pool(site);
  const stop = (): void => void pool.close();
  signal.addEventListener('abort', stop);
  try {
    return await use({ pool, barrier: new Barrier() });
  } finally {
    signal.removeEventListener('abort', stop);
    await pool.close();
  }
}
