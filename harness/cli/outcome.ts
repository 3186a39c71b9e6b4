// How `run`, `resume` and `merge` end: the table, where it is saved, and the exit status.
import type { RunOutcome } from '../jobs/run-job.ts';
import { formatDuration } from '../support/duration.ts';
import { oneLine } from '../support/errors.ts';
import { EXIT } from './command.ts';
import { formatComparison } from './comparison.ts';
import { nextCommand } from './next-command.ts';

/** How many trials each planned cell has, counting those that have none. */
function countTrials({ cells, manifest }: RunOutcome): number[] {
  const unreached = (manifest.cells?.length ?? 0) - cells.length;
  return [...cells.map(({ trials }) => trials), ...(unreached > 0 ? [0] : [])];
}

function exitStatus(outcome: RunOutcome, check: boolean | undefined): number {
  const { cells } = outcome;
  if (cells.length === 0 || cells.some(({ counts }) => counts.error > 0)) return EXIT.error;
  if (!check) return EXIT.ok;
  if (cells.some(({ counts }) => counts['multi-leader'] + counts.wedged + counts.damaged > 0)) return EXIT.finding;
  // A budget tends to run out in the slowest case, which is the one that wedges.
  if (outcome.manifest.status === 'partial' && cells.some(({ lacksCases }) => lacksCases)) return EXIT.error;
  return countTrials(outcome).includes(0) || cells.some(({ judged }) => judged === 0) ? EXIT.error : EXIT.ok;
}

function describeSetting({ cells, manifest }: RunOutcome): string {
  const list = (values: (string | number)[]): string => [...new Set(values)].join(', ');
  const procs = list(cells.map(({ sample }) => sample.procs));
  const where = list(manifest.filesystems.map(({ fs, fsType }) => `${fs} (${fsType})`));
  const lease = list(cells.map(({ sample }) => formatDuration(sample.lease_ms)));
  const seeds = list((manifest.mergedRuns ?? [manifest]).map(({ seed }) => seed));
  return `${procs} processes on ${where}, lease ${lease}, seed ${seeds}`;
}

function describePartial(outcome: RunOutcome): string {
  const { finishedTrials = 0, plannedTrials, stoppedBy = '' } = outcome.manifest;
  const counts = countTrials(outcome);
  const each = [...new Set([Math.min(...counts), Math.max(...counts)])].join(' or ');
  const why = outcome.failure ? '' : ` (${oneLine(stoppedBy)})`;
  return [
    `PARTIAL: stopped after ${finishedTrials} of ${plannedTrials} trials, ${each} of each pair${why}.`,
    `To continue: ${nextCommand('resume', outcome.folder)}`,
  ].join('\n');
}

/** Returns the exit status, or throws what stopped the run. */
export function conclude(outcome: RunOutcome, check: boolean | undefined): number {
  const { manifest, folder, cells } = outcome;
  if (cells.length > 0) console.log(`\n${describeSetting(outcome)}\n${formatComparison(outcome)}\n`);
  if (manifest.status === 'partial') console.log(describePartial(outcome));
  console.log(`Saved in ${folder}: summary.csv, trials.csv, manifest.json and histories/`);
  if (cells.length > 0) console.log(`For charts, timelines and tables: ${nextCommand('report', folder)}`);
  if (outcome.failure) throw outcome.failure;
  return exitStatus(outcome, check);
}
