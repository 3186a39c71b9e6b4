import type { Experiment } from '../run/experiment.ts';
import { normaliseName, splitList, unknownName } from '../support/names.ts';
import type { ExperimentEntry } from './catalogue.ts';

export async function resolveExperiments(list: string, catalogue: readonly ExperimentEntry[]): Promise<Experiment[]> {
  const entries = splitList(list, '--exp').flatMap((spec) => {
    const name = normaliseName(spec);
    const found = catalogue.filter((entry) => name === 'all' || entry.name === name);
    if (found.length > 0) return found;
    throw unknownName(
      'experiment',
      spec,
      catalogue.map((entry) => entry.name),
    );
  });
  return Promise.all([...new Set(entries)].map((entry) => entry.load()));
}
