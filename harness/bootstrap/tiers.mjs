// Which tiers of tests `npm test` runs. harness/testing/vitest.config.ts defines them.

export const LEFT_OUT = `
*** LEFT OUT: the system tests (*.system.test.ts), which are long, or need guests, servers or a browser. ***
*** To run them too: npm run test:all ***
`;

/**
 * Never in CI, nor when files or tiers are named.
 * @param {{ filter: string[], options: { project?: unknown } }} asked Vitest's reading of the arguments.
 * @param {NodeJS.ProcessEnv} env
 * @returns {boolean}
 */
export function leavesOutSystem({ filter, options }, env) {
  const inCi = !['', '0', 'false'].includes(env.CI ?? '');
  return !inCi && filter.length === 0 && options.project === undefined;
}
