import { RUN_FLAGS } from '../../jobs/run-flags.ts';
import { type RunOutcome, runJob } from '../../jobs/run-job.ts';
import { formatDuration } from '../../support/duration.ts';
import { type Command, EXIT, type Invocation } from '../command.ts';
import { formatComparison } from '../comparison.ts';
import { collectNowAndThen } from '../garbage.ts';
import { Progress } from '../progress.ts';
import { reportCommand } from '../report-command.ts';

function exitStatus({ cells }: RunOutcome, check: boolean | undefined): number {
  if (cells.some(({ counts }) => counts.error > 0)) return EXIT.error;
  if (!check) return EXIT.ok;
  if (cells.some(({ counts }) => counts['multi-leader'] + counts.wedged + counts.damaged > 0)) return EXIT.finding;
  return cells.some(({ judged }) => judged === 0) ? EXIT.error : EXIT.ok;
}

function describeSetting({ cells, manifest }: RunOutcome): string {
  const list = (values: string[]): string => [...new Set(values)].join(', ');
  const procs = list(cells.map(({ sample }) => String(sample.procs)));
  const where = list(manifest.filesystems.map(({ fs, fsType }) => `${fs} (${fsType})`));
  const lease = list(cells.map(({ sample }) => formatDuration(sample.lease_ms)));
  return `${procs} processes on ${where}, lease ${lease}, seed ${manifest.seed}`;
}

function printOutcome(outcome: RunOutcome): void {
  const { manifest, folder, cells } = outcome;
  if (cells.length > 0) console.log(`\n${describeSetting(outcome)}\n${formatComparison(outcome)}\n`);
  if (manifest.status === 'partial') {
    console.log(`PARTIAL: stopped after ${manifest.finishedTrials ?? 0} of ${manifest.plannedTrials} trials.`);
  }
  console.log(`Saved in ${folder}: summary.csv, trials.csv, manifest.json and histories/`);
  if (cells.length > 0) console.log(`For charts, timelines and tables: ${reportCommand(folder)}`);
}

export default {
  description: 'Races processes against locks, injects faults, and writes CSV.',
  flags: RUN_FLAGS,

  async run({ flags, catalogue, signal }: Invocation<typeof RUN_FLAGS>): Promise<number> {
    const progress = new Progress();
    const outcome = await runJob(flags, catalogue, {
      signal,
      notify: (message) => progress.notify(message),
      onSite: (site, cells, sitesLeft) => progress.beginSite(site, cells, sitesLeft),
      onCell: (cell) => progress.beginCell(cell),
      onTrial(): void {
        progress.countTrial();
        collectNowAndThen();
      },
    }).finally(() => progress.stop());
    printOutcome(outcome);
    if (outcome.failure) throw outcome.failure;
    return exitStatus(outcome, flags.check);
  },
} satisfies Command<typeof RUN_FLAGS>;
