// `npm run reference [-- STEP...]` makes results/reference/ again. Run it on an idle Linux machine. The whole runs stay
// in results/reference-runs/, so naming steps repeats only those, and naming `report` repeats none.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { writeReport } from '../../report/report.ts';
import { readManifest } from '../../results/read-folder.ts';
import { now } from '../../support/clock.ts';
import { HarnessError, UsageError } from '../../support/errors.ts';
import { unknownName } from '../../support/names.ts';
import { packageRoot } from '../../support/package.ts';
import { packedCommand } from '../packed.ts';
import { STEPS, type Step } from './grid.ts';
import { publish } from './publish.ts';

const RUNS = join(packageRoot, 'results/reference-runs');
const TARGET = join(packageRoot, 'results/reference');

function folderOf({ name }: Step): string {
  return join(RUNS, name);
}

function isFinished(step: Step): boolean {
  return existsSync(join(folderOf(step), 'manifest.json')) && readManifest(folderOf(step)).status === 'complete';
}

/** Returns a line for the closing table. */
async function runStep(step: Step): Promise<string> {
  console.log(`\n== ${step.name}: lockrace ${step.args}`);
  rmSync(folderOf(step), { recursive: true, force: true });
  const start = now();
  const args = [await packedCommand(), ...step.args.split(' '), '--out', folderOf(step)];
  const { exitCode = 128 } = await execa(process.execPath, args, { stdio: 'inherit', reject: false });
  if (exitCode >= 128) throw new HarnessError(`${step.name} was stopped, so results/reference is as it was`);
  const trouble = isFinished(step) ? ', some trials ended in an error' : ', not finished';
  return `${step.name.padEnd(14)} ${((now() - start) / 1000).toFixed(0)} s${exitCode === 0 ? '' : trouble}`;
}

async function makeReference(named: readonly string[]): Promise<void> {
  const names = [...STEPS.map(({ name }) => name), 'report'];
  const unknown = named.find((name) => !names.includes(name));
  if (unknown) throw unknownName('step', unknown, names);

  const lines: string[] = [];
  for (const step of STEPS.filter(({ name }) => named.length === 0 || named.includes(name))) {
    lines.push(await runStep(step));
  }
  console.log(`\n${lines.join('\n')}`);
  const missing = STEPS.filter((step) => !isFinished(step)).map(({ name }) => name);
  if (missing.length > 0) {
    throw new HarnessError(`results/reference is as it was; still to run: npm run reference -- ${missing.join(' ')}`);
  }
  for (const dir of STEPS.map(folderOf)) await writeReport([dir], { out: dir });
  publish(
    STEPS.map((step) => ({ dir: folderOf(step), place: step.place })),
    TARGET,
  );
  console.log('Wrote results/reference/. Its pages and PNG charts are in results/reference-runs/.');
}

try {
  await makeReference(process.argv.slice(2));
} catch (error) {
  if (!(error instanceof UsageError || error instanceof HarnessError)) throw error;
  console.error(`lockrace: ${error.message}`);
  process.exitCode = error instanceof UsageError ? 2 : 3;
}
