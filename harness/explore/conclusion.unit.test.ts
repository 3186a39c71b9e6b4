import { expect, test } from 'vitest';
import { Sightings } from '../calls/sightings.ts';
import { conclude } from './conclusion.ts';

const rung = (crashes, pauses) => ({ procs: 2, rounds: 1, crashes, pauses });

function detailOf(exhausted, rungs) {
  return conclude({
    plan: { bounds: rung(1, 1), starts: ['free', 'dead-holder'], strategy: 'systematic' },
    findings: { confirmed: new Map(), doubts: new Map(), hasFoundAll: false },
    searches: [
      {
        exhausted,
        variations: [],
        waits: {},
        hasCovered: () => true,
        known: { stale: {}, terms: {}, model: { surprises: [] } },
      },
    ],
    sightings: new Sightings(),
    expires: false,
    rungs,
    finished: false,
  }).detail;
}

test('a rung is not called covered if the budget ended before its variations were tried', () => {
  expect(detailOf([rung(0, 0), rung(0, 1)], [rung(0, 0)])).toMatch(
    /in full: 2 processes, 1 round, 0 crashes and 0 pauses$/,
  );
  expect(detailOf([rung(0, 0)], [])).not.toContain('covered in full');
});

test('a rung in which no clock was read is covered for any pauses', () => {
  expect(detailOf([rung(0, Infinity), rung(1, Infinity)], [rung(0, 0)])).toMatch(
    /in full: 2 processes, 1 round, 0 crashes and 1 pause$/,
  );
});

test('a search that the budget ended says too that it killed a holder', () => {
  expect(detailOf([], [])).toContain('a holder that was killed beforehand');
});
