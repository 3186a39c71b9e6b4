import { expect, test } from 'vitest';
import { lockrace, readCsv, run } from '../testing/cli.ts';
import { atMost, gapsAtMost, happens, toTrials } from './claim.ts';

test('claims are decided by runs that are kept beside them', async () => {
  const { out, exitCode, stdout, manifest } = await run('claims --only host-identity');
  expect(Object.fromEntries(readCsv(out, 'claims.csv').map((row) => [row.id, row.verdict]))).toEqual({
    'same-host-recovery': 'reproduced',
    'mutual-exclusion': 'reproduced',
    'other-host-waits': 'reproduced',
    'cloned-machine-id': 'reproduced',
    'model-states': 'reproduced',
    'crash-recoverable': 'not-tested',
    'work-progresses': 'not-tested',
  });
  expect(readCsv(out, 'other-host/trials.csv')).toHaveLength(12);
  expect(readCsv(out, 'claims.csv')).toContainEqual(
    expect.objectContaining({
      article: 'NFS Shared Lock',
      author: 'Daniel Hilst Selli',
      address: expect.stringMatching(/^https:/),
    }),
  );
  expect([exitCode, manifest().kind, stdout]).toEqual([0, 'claims', expect.stringContaining('44 states')]);
  expect(stdout.split('\n').at(-1)).toContain(` report ${out}`);
});

test('a verdict needs evidence', () => {
  const verdictOf = (when, ...verdicts) =>
    happens(when, 'it', toTrials(verdicts.map((verdict) => ({ verdict }))), (row) => row.verdict === 'wedged').verdict;
  expect([verdictOf('never', 'ok'), verdictOf('never', 'ok', 'wedged')]).toEqual(['reproduced', 'refuted']);
  expect([verdictOf('always', 'wedged'), verdictOf('always', 'ok', 'wedged')]).toEqual(['reproduced', 'refuted']);
  expect([verdictOf('never'), verdictOf('never', 'error'), verdictOf('sometimes', 'ok')]).toEqual(
    Array(3).fill('not-tested'),
  );
});

test('a bound is not refuted by one stall, nor reproduced beside a figure that breaks it', () => {
  const verdicts = [[1, 2, 3], [1, 2, 4], [1, 4, 4], []].map((values) => atMost(3, values));
  expect(verdicts).toEqual(['reproduced', 'not-tested', 'refuted', 'not-tested']);
});

test('a bound on gaps is refuted by a wedge, however short the other gaps', () => {
  const recovered = [{ gap_ms: 1 }, { gap_ms: 2 }];
  const verdicts = [recovered, [...recovered, { wedged: true }]].map((judged) => gapsAtMost(3, { judged }));
  expect(verdicts).toEqual(['reproduced', 'refuted']);
});

test('a mistyped study is refused', async () => {
  expect(await lockrace('claims --only gap')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('did you mean "gaps"'),
  });
});
