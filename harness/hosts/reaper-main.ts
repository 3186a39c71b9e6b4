// Outlives the runner just long enough to kill what it started and remove its scratch folders, even after kill -9.
import { rmSync } from 'node:fs';
import { readLines } from '../support/lines.ts';

const charges = new Set<number | string>();

readLines(process.stdin, (line) => {
  const [keep, charge] = JSON.parse(line) as [boolean, number | string];
  if (keep) charges.add(charge);
  else charges.delete(charge);
});

process.stdin.on('close', () => {
  for (const pid of charges) {
    try {
      if (typeof pid === 'number') process.kill(process.platform === 'win32' ? pid : -pid, 'SIGKILL');
    } catch {
      // It has gone by itself.
    }
  }
  for (const folder of charges) {
    if (typeof folder === 'string') rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
});

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
