import { join } from 'node:path';
import { listCommandFlags } from '../../explore/trace.ts';
import { formatTraceTable } from '../../explore/trace-table.ts';
import { EXPLORE_FLAGS, type ExploreOutcome, type ExploreResult, exploreJob } from '../../jobs/explore-job.ts';
import { COMMAND_PREFIX } from '../../loading/command-line.ts';
import { formatDuration } from '../../support/duration.ts';
import { oneLine } from '../../support/errors.ts';
import { quoteCommand } from '../../support/shell.ts';
import { type Command, EXIT, type Invocation } from '../command.ts';

function exitStatus({ results }: ExploreOutcome, check: boolean | undefined): number {
  const has = (...verdicts: string[]): boolean => results.some(({ row }) => verdicts.includes(row.verdict));
  if (has('error')) return EXIT.error;
  if (!check) return EXIT.ok;
  if (has('multi-leader', 'wedged', 'damaged')) return EXIT.finding;
  return has('budget', 'unsupported') ? EXIT.error : EXIT.ok;
}

function describeEffort(schedules: number, seconds: number): string {
  return `${schedules.toLocaleString('en')} ${schedules === 1 ? 'schedule' : 'schedules'}, ${formatDuration(seconds * 1000)}`;
}

function printFinding({ row, trace }: ExploreResult, folder: string): void {
  if (!trace) return;
  console.log(`\n${row.verdict}: ${oneLine(row.detail)} (${describeEffort(row.schedules, row.seconds)})\n`);
  console.log(formatTraceTable(trace));
  const flags = COMMAND_PREFIX.test(trace.lock.spec) && !trace.lock.seal ? listCommandFlags(trace.lock) : [];
  console.log(`\n${quoteCommand(['lockrace', 'replay', join(folder, row.trace ?? ''), ...flags])}\n`);
}

export default {
  description: "Searches the orders of a lock's calls for a race, shrinks it, and saves it as a trace.",
  flags: EXPLORE_FLAGS,

  async run({ flags, catalogue, signal }: Invocation<typeof EXPLORE_FLAGS>): Promise<number> {
    let found: string[] = [];
    const outcome = await exploreJob(flags, catalogue, {
      signal,
      notify: (message) => console.error(message),
      onSearch(lock: string, fs: string, isTraced?: boolean): void {
        found = [];
        console.log(`Exploring ${oneLine(lock)} on ${fs}${isTraced ? ', under the tracer' : ''}`);
      },
      onResult(result: ExploreResult, folder: string): void {
        if (result.trace) found.push(result.row.verdict);
        printFinding(result, folder);
      },
      onSearched({ end, detail, untried }, schedules: number, seconds: number): void {
        // Beside a finding, the bare word "exhausted" would read as a pass.
        const head = found.length > 0 ? `found ${found.join(' and ')}` : end;
        const lines = [`${head}: ${oneLine(detail, 2000)} (${describeEffort(schedules, seconds)})`];
        if (untried && !found.includes('multi-leader')) lines.push('Not tried:', ...untried.map((one) => `  ${one}`));
        console.log(`${lines.join('\n')}\n`);
      },
    });
    if (outcome.manifest.status === 'partial') console.log('PARTIAL: the search was stopped.');
    console.log(
      `Saved in ${outcome.folder}: explore.csv and manifest.json, with a trace and a history for each finding`,
    );
    if (outcome.failure) throw outcome.failure;
    return exitStatus(outcome, flags.check);
  },
} satisfies Command<typeof EXPLORE_FLAGS>;
