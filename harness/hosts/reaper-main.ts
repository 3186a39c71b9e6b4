// Outlives the runner just long enough to kill what it started and remove its scratch folders, even after kill -9.
import { readLines } from '../support/lines.ts';
import { type Charge, disposeOf } from './charges.ts';

const charges = new Set<Charge>();

readLines(process.stdin, (line) => {
  const [keep, charge] = JSON.parse(line) as [boolean, Charge];
  if (keep) charges.add(charge);
  else charges.delete(charge);
});

process.stdin.on('close', () => disposeOf(charges));

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
