// A search gives a module what a trial gives it: a new id with each folder, and connect() before the first attempt.
import { expect, test } from 'vitest';
import { findRace, search } from '../testing/small-locks.ts';

const KEPT = 'const kept = new Map(); let current;';
const WAIT = 'for (;; await sleep(5)) { const hold = folder(path); if (hold) return hold; }';

test.each([
  [
    'an instance for each id',
    'async tryAcquire({ id, path }) { if (!kept.has(id)) kept.set(id, path); return folder(kept.get(id)); }',
  ],
  [
    'an instance that connect() made',
    `async connect({ id, path }) { kept.set(id, path); }, async acquire({ id }) { const path = kept.get(id); ${WAIT} }`,
  ],
  [
    'only its latest connection',
    'async connect({ path }) { current = path; }, tryAcquire: async () => folder(current)',
  ],
])('a sound lock that keeps %s is exhausted', async (_, members) => {
  expect((await search(members, {}, KEPT)).verdicts).toEqual(['exhausted']);
});

test('a flaw in the first use of each id is found', async () => {
  const members = `async tryAcquire({ id, path }) {
    if (!kept.has(id)) { kept.set(id); tries(() => fs.rmdirSync(path)); }
    return folder(path);
  }`;
  expect((await findRace(members, {}, KEPT)).row.held_by).toBe('interceptor');
});

test("connect() may make a folder, though a dead holder's copy has it too", async () => {
  const members = `async connect({ dir }) { fs.mkdirSync(dir + '/locks', { recursive: true }); },
    async acquire({ dir }) { const path = dir + '/locks/a'; ${WAIT} }`;
  expect((await search(members)).rows).toMatchObject([
    { verdict: 'exhausted', detail: expect.stringContaining('when connect() makes its folders') },
  ]);
  expect((await search(members, { from: 'dead-holder' })).verdicts).toEqual(['wedged']);
});
