import { expect, test } from 'vitest';
import { countRuns } from './run-counts.ts';

const RUN = [{ type: 'launched' }, { type: 'ended', code: 0, goesOn: true }];
const [QUIET, KILL, EXIT] = [{ type: 'background-ended' }, { type: 'fault', kind: 'kill' }, { type: 'exit' }];

test.each([
  ['is still going', [...RUN], 1, 0],
  ['is killed', [...RUN, KILL, EXIT], 0, 1],
  ['is seen to end by that kill', [...RUN, KILL, QUIET, EXIT], 0, 1],
  ['is seen to end by a SIGTERM', [...RUN, { type: 'fault', kind: 'term' }, QUIET, EXIT], 0, 1],
  ['ended before the kill of a later one', [...RUN, QUIET, ...RUN, KILL, EXIT], 1, 1],
])('a run whose background %s', (_, events, done, killed) => {
  expect(countRuns(events.map((event, t) => ({ ...event, t, who: 0 })))).toEqual({ done, killed });
});
