import { spawn } from 'node:child_process';
import { expect, onTestFinished, test, vi } from 'vitest';
import { attachWorker, WORKER_STDIO } from './worker-pipes.ts';

test('on Windows a worker is killed through its handle, never by pid, and other signals are refused', async () => {
  const child = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: WORKER_STDIO, detached: true });
  const byPid = vi.spyOn(process, 'kill');
  onTestFinished(() => {
    byPid.mockRestore();
    child.kill('SIGKILL');
  });
  const worker = attachWorker(child, () => {}, 'win32');
  for (const name of ['SIGTERM', 'SIGSTOP']) expect(() => worker.signal(name)).toThrow(`Windows has no ${name}`);
  worker.signal('SIGKILL');
  expect(await worker.exited).toMatchObject({ signal: 'SIGKILL' });
  expect(byPid).not.toHaveBeenCalled();
});
