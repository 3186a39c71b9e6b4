import { expect, test } from 'vitest';
import { joinEnds } from './join-ends.ts';

const PASS = { end: 'exhausted', scope: 'all', detail: 'all', assumed: [], keepsExclusion: true };
const join = (...endings) => joinEnds(endings.map((ending) => ({ ending, parts: ['1/32'] })));

test.each(['budget', 'unsupported', 'error'])('one share that ends with %s spoils a pass', (end) => {
  const other = { end, detail: 'why' };
  for (const joined of [join(PASS, other), join(other, PASS)]) {
    expect(joined).toMatchObject(other);
    expect(joined.keepsExclusion).toBeFalsy();
  }
});

test('a pass names all that any share assumed', () => {
  const joined = join({ ...PASS, assumed: ['a'] }, { ...PASS, assumed: ['a', 'b'], recoversLate: true });
  expect(joined).toMatchObject({ end: 'exhausted', detail: 'all; assumed: a; b', recoversLate: true });
});

test('shares of different trees are no pass', () => {
  const joined = joinEnds([['1/32'], ['1/48']].map((parts) => ({ ending: PASS, parts })));
  expect(joined).toMatchObject({ end: 'budget', keepsExclusion: false });
});
