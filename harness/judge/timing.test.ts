// Gaps and contention: what the clocks allow to be said.
import { expect, test } from 'vitest';
import { readManifest } from '../results/read-folder.ts';
import { readCsv } from '../testing/cli.ts';
import { EVENTS, hold, report, saveRun } from '../testing/folders.ts';
import { historyOf } from '../testing/histories.ts';
import { judge } from './judge.ts';

const VOLLEY = { type: 'volley', t: 0 };
const won = (since, t, by?) => ({ type: 'acquired', who: 0, since, t, by });
const lost = (who, since, t, by?) => ({ type: 'refused', who, since, t, by });

test.each([
  ['one rival in, one after', [VOLLEY, won(1, 3), lost(1, 2, 4), lost(2, 3, 5)], 1],
  ['losers that meet only each other', [VOLLEY, won(1, 2), lost(1, 3, 6), lost(2, 4, 5)], 0],
  ['an earlier volley that nobody won', [VOLLEY, lost(0, 1, 3), lost(1, 1, 3), VOLLEY, won(5, 6), lost(1, 7, 8)], 0],
  ['no volley', [won(1, 3), lost(1, 2, 4)], undefined],
  ['no winner', [VOLLEY, lost(0, 1, 3), lost(1, 2, 4)], undefined],
  ['brackets that meet', [VOLLEY, won(1, 1, 9), lost(1, 1, 1, 9)], undefined],
  ['brackets that do not', [VOLLEY, won(1, 1, 4), lost(1, 5, 5, 9)], 0],
])('rivals with %s', (_, events, rivals) => expect(judge(historyOf(events)).rivals).toBe(rivals));

test("a worker's readings do not show that two programs' attempts overlapped", () => {
  expect(judge(historyOf([VOLLEY, won(1, 3), lost(1, 2, 4)], { external: true })).rivals).toBeUndefined();
});

test('races that were none are warned of, with a remedy', () => {
  const apart = historyOf([VOLLEY, ...hold(0, 1, 9), lost(1, 2, 3)], { experiment: 'race' });
  expect(readManifest(saveRun([apart, apart])).warnings).toEqual([
    expect.stringMatching(/overlapped in few trials \(0 of 2 of l in race\).*raise --procs/),
  ]);
});

test('a gap that is only bracketed is given by both ends, and never as a measurement', async () => {
  const events = EVENTS.failover(6600).map((event) => (event.who === 1 ? { ...event, by: event.t + 6700 } : event));
  const dir = saveRun([historyOf(events, { experiment: 'kill' })]);
  expect(readCsv(dir, 'trials.csv')).toMatchObject([{ gap_ms: '', gap_low_ms: '6600', gap_high_ms: '13300' }]);
  expect(readCsv(dir, 'summary.csv')).toMatchObject([
    { gap_p50_ms: '', gap_max_ms: '', gap_p50_low_ms: '6600', gap_p50_high_ms: '13300' },
  ]);
  const { markdown, read } = await report(dir);
  for (const text of [markdown, read('charts/gaps-local.svg')]) {
    expect(text).toContain('6.6 s to 13.3 s');
    expect(text.replaceAll('6.6 s to 13.3 s', '')).not.toContain('13.3 s');
  }
});
