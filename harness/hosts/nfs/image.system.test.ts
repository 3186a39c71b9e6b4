import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run, tempDir, writeTemp } from '../../testing/cli.ts';
import { lacksGuest } from '../../testing/requires.ts';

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
