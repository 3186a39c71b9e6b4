import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { readDirectly, writeDirectly } from './direct-pipe.ts';

test('text comes back whole and in order, though it overfills the pipe and reads split its characters', async () => {
  const echo = spawn(process.execPath, ['-e', 'process.stdin.pipe(process.stdout)']);
  let heard = '';
  const closed = once(
    readDirectly(echo.stdout, (text) => (heard += text)),
    'close',
  );
  const pieces = ['first', '€'.repeat(1_000_000), 'é', 'last'];
  for (const piece of pieces) writeDirectly(echo.stdin, piece);
  echo.stdin.end();
  await closed;
  expect(heard === pieces.join('')).toBe(true);
});

test('a write to a child that has gone is reported as a stream would', async () => {
  const child = spawn(process.execPath, ['-e', 'fs.closeSync(0); console.log(); setInterval(() => {}, 1000)']);
  await once(child.stdout, 'data');
  writeDirectly(child.stdin, 'late');
  const [error] = await once(child.stdin, 'error').finally(() => child.kill());
  expect(error.code).toBe('EPIPE');
});
