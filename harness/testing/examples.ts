import { join } from 'node:path';
import { packageRoot } from '../support/package.ts';

export function example(name: string): string {
  return join(packageRoot, 'docs/examples', name);
}

/** `experiment verdict`, each once, in order. */
export function outcomes(trials: Record<string, string>[], by = 'experiment'): string[] {
  return [...new Set(trials.map((row) => `${row[by]} ${row.verdict}`))].sort();
}
