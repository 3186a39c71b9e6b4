import { expect, test } from 'vitest';
import { run, without } from '../testing/cli.ts';

test.each([
  '--exp race --locks o-excl --procs 2 --trials 1',
  'explore --locks o-excl --crashes 0 --pauses 0 --from free',
])('%s loads no package that would slow its start', async (args) => {
  const { exitCode, stderr } = await run(args, [], without('zod', 'execa', 'yargs', 'esbuild'));
  expect(exitCode, stderr).toBe(0);
});
