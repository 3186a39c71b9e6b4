import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run, tempDir, writeTemp } from '../../testing/cli.ts';
import { lacksGuest } from '../../testing/requires.ts';
import { longestCacheMs } from './mount-options.ts';

test.each([
  ['defaults', 60_000],
  ['actimeo=1', 1000],
  ['acdirmin=1,acdirmax=1', 60_000],
  ['actimeo=1,acregmax=9', 9000],
  ['acregmax=9,actimeo=1', 1000],
  ['noac,actimeo=5', 0],
])('with %s a cache may hide a change for %i ms', (options, ms) => {
  expect(longestCacheMs(options)).toBe(ms);
});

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

/** An environment in which apt has only these sources, and no image is cached. */
function withSources(...lines: string[]) {
  const list = writeTemp('sources.list', lines.map((line) => `deb ${line} main\n`).join(''));
  const APT_CONFIG = writeTemp('apt.conf', `Dir::Etc::sourcelist "${list}"; Dir::Etc::sourceparts "${tempDir()}";\n`);
  return { env: { APT_CONFIG, LOCKRACE_CACHE: tempDir(), LOCKRACE_DEBIAN_MIRROR: '' } };
}

describe.skipIf(lacksGuest())('without an image', () => {
  test('a missing qemu is named where it is needed, with the command that installs it and the Docker route', async () => {
    const PATH = tempDir();
    for (const program of ['apt-get', 'dpkg-deb']) symlinkSync(`/usr/bin/${program}`, join(PATH, program));
    const { exitCode, stderr } = await run('--fs nfs', [], { env: { PATH, LOCKRACE_ACCEL: 'tcg' } });
    expect(exitCode).toBe(2);
    expect(stderr).toMatch(/needs qemu-system-x86_64.*apt-get install .*qemu-system-x86.*docker build/);
  });

  test("the mirror is the machine's own Debian source, and not another vendor's", async () => {
    const dir = tempDir();
    const sources = withSources(
      `file:${dir}/vendor trixie`,
      `file:${dir}/main trixie-updates`,
      `file:${dir}/fixes trixie-security`,
    );
    const { exitCode, stderr } = await run('--fs nfs', [], sources);
    expect(exitCode).toBe(3);
    expect(stderr).toContain(`${dir}/main bookworm`);
    expect(stderr).toContain(`${dir}/fixes bookworm-security`);
  });

  test('with no Debian source it asks for a mirror', async () => {
    const { exitCode, stderr } = await run('--fs nfs', [], withSources(`file:${tempDir()} noble-updates`));
    expect([exitCode, stderr.split('\n').length]).toEqual([2, 1]);
    expect(stderr).toMatch(/set LOCKRACE_DEBIAN_MIRROR.*docker build/);
  });

  test('a build that fails gives the reason and leaves nothing in the cache', async () => {
    const [cache, mirror] = [tempDir(), tempDir()];
    const env = { LOCKRACE_CACHE: cache, LOCKRACE_DEBIAN_MIRROR: `file://${mirror}` };
    const { exitCode, stderr } = await run('--fs nfs', [], { env });
    expect(exitCode).toBe(3);
    expect(stderr).toMatch(/cannot build the NFS guest in .*Release/);
    expect(readdirSync(cache)).toEqual([]);
  });
});
