// What a folder says that its experiments measure. Reports and tables go by that, and never by an experiment's name.
import type { TrialHeader } from '../history/events.ts';
import type { Measure } from '../run/experiment.ts';
import type { Manifest } from './manifest.ts';

// Folders of the first release have neither `measures` nor `crashPoint`. These two never change.
const RELEASED_MEASURES = new Map<string, Measure>([
  ['race', 'exclusion'],
  ['kill', 'crash-failover'],
  ['term', 'clean-failover'],
  ['churn', 'throughput'],
]);
const RELEASED_CRASH_POINT = /^after call (\d+): (\S+)/;

export function measureOf({ experiments }: Manifest, experiment: string): Measure | undefined {
  return experiments.find(({ name }) => name === experiment)?.measures ?? RELEASED_MEASURES.get(experiment);
}

export function crashPointOf({ crashPoint, variant }: TrialHeader): TrialHeader['crashPoint'] {
  if (crashPoint) return crashPoint;
  const [, index, name] = RELEASED_CRASH_POINT.exec(variant) ?? [];
  return name ? { index: Number(index), name } : undefined;
}
