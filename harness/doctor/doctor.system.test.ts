import { describe, expect, test } from 'vitest';
import { lockrace } from '../testing/cli.ts';
import { lacks, works } from '../testing/requires.ts';

async function doctor(args: string) {
  const { stdout, stderr, exitCode } = await lockrace(`doctor --json ${args}`);
  expect(exitCode, String(stderr)).toBe(0);
  return JSON.parse(String(stdout));
}

describe.skipIf(lacks('qemu-system-x86', works('qemu-system-x86_64', '--version')))('on real NFS', () => {
  // The first use builds the guest's image.
  const timeout = 900_000;

  test('a re-export refuses the kernel’s locks, and one client’s view goes stale', { timeout }, async () => {
    const { kernelLocks, races, staleness, hosts, lock } = await doctor('--fs nfs-reexport --mount-options actimeo=3');
    expect(kernelLocks).toMatchObject(
      Array(2).fill({ result: 'unsupported', detail: expect.stringContaining('errno 524') }),
    );
    expect(races).toMatchObject(Array(4).fill({ oneWinner: 30, errors: [] }));
    expect(staleness).toContainEqual(
      expect.objectContaining({ change: 'a removed file, by stat', stale: true, ended: true }),
    );
    expect(staleness).toContainEqual(expect.objectContaining({ change: 'new contents, by reading', stale: false }));
    expect([new Set(hosts.map(({ machineId }) => machineId)).size, lock]).toEqual([2, 'mkdir']);
  });
});
