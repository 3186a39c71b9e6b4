import { expect, test } from 'vitest';
import { run } from '../../testing/cli.ts';

test.each([
  ['--fs nfs --nfs-version 4', 'must be 3, 4.1 or 4.2'],
  ['--fs nfs --mount-options vers=3', 'use --nfs-version'],
  ['--fs nfs --mount-options noac;id', 'needs a comma list'],
  ['--fs nfs --dir .', '--dir is for --fs local'],
  ['--fs local,nfs --hosts 0', '--hosts'],
  ['--mount-options noac', 'needs --fs nfs'],
  ['--fs guest-disk --nfs-version 3', 'needs --fs nfs'],
  ['--guest-kernel user-mode-linux=1', 'needs --fs guest-disk'],
  ['--fs nfs --guest-kernel 6.12', 'the kernelPackage of a manifest'],
  ['--fs nfs --guest-kernel user-mode-linux=-o', 'the kernelPackage of a manifest'],
  ['--fs nfs-rexport', 'did you mean "nfs-reexport"?'],
])('%s is refused before anything boots', async (args, message) => {
  const { exitCode, stderr } = await run(args);
  expect([exitCode, stderr.split('\n').length]).toEqual([2, 1]);
  expect(stderr).toContain(message);
});

test('on a local disk, the faults of a host are unsupported', async () => {
  const { trials } = await run('--exp partition,host-loss --locks mkdir --trials 1 --procs 2');
  expect(trials.map(({ verdict }) => verdict)).toEqual(['unsupported', 'unsupported']);
});
