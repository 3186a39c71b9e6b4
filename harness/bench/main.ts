// `npm run bench [-- SUITE...]`. Run it on an idle Linux machine. Exits 1 if a target is missed.
import { availableParallelism, cpus, loadavg } from 'node:os';
import { unknownName } from '../support/names.ts';
import { listCompiled } from '../support/package.ts';
import type { Suite } from './measure.ts';
import { packedCommand } from './packed.ts';

const suites = listCompiled('harness/bench/suites');
const chosen = process.argv.length > 2 ? process.argv.slice(2) : suites;
const unknown = chosen.find((name) => !suites.includes(name));
if (unknown) {
  console.error(unknownName('suite', unknown, suites).message);
  process.exit(2);
}

console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]}`);
await packedCommand();
for (const name of chosen) {
  const suite: Suite = (await import(`./suites/${name}.js`)).default;
  for await (const { name: what, measured, target, met } of suite()) {
    const outcome = target ? `${met ? 'met' : 'MISSED'}: ${target}` : '';
    console.log(`${what.padEnd(48)} ${measured.padEnd(40)} ${outcome}`.trimEnd());
    if (met === false) process.exitCode = 1;
  }
}
