import { expect, test } from 'vitest';
import { parseCLI } from 'vitest/node';
import { leavesOutSystem } from './tiers.mjs';

test.each([
  ['', undefined, true],
  ['', 'false', true],
  ['--reporter dot', undefined, true],
  ['', 'true', false],
  ['ssh', undefined, false],
  ['--project system', undefined, false],
])('with the arguments %j and CI=%s, the system tier is left out: %s', (args, CI, expected) => {
  expect(leavesOutSystem(parseCLI(`vitest run ${args}`.trim()), { CI })).toBe(expected);
});
