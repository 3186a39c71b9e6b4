// Apple's library cannot be loaded here, so this checks what it would be given, against xnu's <sys/fcntl.h>.
import { constants } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { tempDir } from '../../harness/testing/cli.ts';

async function attemptOnMac(name, errno = 0) {
  const real = process.platform;
  Object.defineProperty(process, 'platform', { value: 'darwin' });
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: real }));
  const call = vi.fn(() => (errno === 0 ? 0 : -1));
  const load = vi.fn(() => ({ func: () => call }));
  vi.resetModules();
  vi.doMock('koffi', () => ({ default: { load, errno: () => errno } }));
  const { default: lock } = await import(`../${name}.ts`);
  const hold = await lock.tryAcquire({ path: join(tempDir(), 'lock'), step: (_, action) => action() });
  hold?.release();
  return { held: hold !== null, library: load.mock.calls[0][0], args: call.mock.calls[0].slice(1) };
}

test('flock on macOS', async () => {
  expect(await attemptOnMac('flock')).toEqual({ held: true, library: '/usr/lib/libSystem.B.dylib', args: [6] });
});

test('fcntl on macOS passes F_SETLK, and F_WRLCK after two offsets and a pid', async () => {
  const { held, args } = await attemptOnMac('fcntl', constants.errno.EAGAIN);
  const [command, , struct] = args;
  expect([held, command, struct.toString('hex', 0, 24)]).toEqual([false, 8, `${'00'.repeat(20)}03000000`]);
});
