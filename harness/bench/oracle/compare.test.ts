import { expect, test } from 'vitest';
import { compareAll, findDisagreements, formatDisagreement } from './compare.ts';

// The oracle's filesystem has Linux's rules: elsewhere `link` follows a symbolic link, for one.
test.runIf(process.platform === 'linux')('the explorer and the oracle agree on generated locks', async () => {
  const comparisons = [];
  await compareAll({ seed: 1, count: 40, sites: 2 }, (one) => comparisons.push(one));
  expect(comparisons.filter((one) => one.disagreements.length > 0).map(formatDisagreement)).toEqual([]);
  // Agreement means little unless the locks differ.
  const kinds = new Set(comparisons.flatMap(({ verdict }) => verdict.split(' and ')));
  expect([...kinds].sort()).toEqual(['error', 'multi-leader', 'sound', 'wedged']);
});

test.each([
  [['wedged'], {}, ['the explorer missed wedged']],
  [[], { flaws: ['multi-leader'] }, ['only the explorer found multi-leader']],
  [['newcomer-error'], {}, ['the explorer missed error']],
  [['error', 'wedged'], { flaws: ['wedged'] }, ['the explorer missed error']],
  [['error', 'multi-leader'], { flaws: ['multi-leader'] }, []],
  [[], { doubts: ['not in real time'] }, ['not in real time']],
  [[], { end: 'budget', detail: 'why' }, ['the search ended in budget: why']],
])('the facts %j and the search %j disagree in %j', (facts, searched, expected) => {
  const clean = { end: 'exhausted', detail: '', flaws: [], doubts: [], schedules: 1 };
  expect(findDisagreements({ facts: new Set(facts), states: 1 }, { ...clean, ...searched })).toEqual(expected);
});
