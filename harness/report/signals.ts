import type { Measure } from '../run/experiment.ts';

/** The failovers that a report compares, and the signal that starts each. */
export const SIGNALS: ReadonlyMap<Measure | undefined, string> = new Map([
  ['crash-failover', 'kill -9'],
  ['clean-failover', 'SIGTERM'],
]);
