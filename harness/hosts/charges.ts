import { signalTree } from '../support/process-tree.ts';
import { removeTree } from '../support/remove-tree.ts';

/** The pid of a child that leads its own process group, or a folder. */
export type Charge = number | string;

/** Kills first, so that nobody is still writing in a folder. */
export function disposeOf(charges: ReadonlySet<Charge>): void {
  for (const pid of charges) if (typeof pid === 'number') signalTree(pid, 'SIGKILL');
  for (const folder of charges) if (typeof folder === 'string') removeTree(folder);
}
