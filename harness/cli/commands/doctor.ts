import { type Advice, advise, FILE_LOCKS } from '../../doctor/advice.ts';
import { describeFindings } from '../../doctor/describe.ts';
import { examine, MIN_PROBERS } from '../../doctor/examine.ts';
import { FINDINGS_VERSION, type Findings } from '../../doctor/findings.ts';
import { planSites, SITE_FLAGS } from '../../hosts/sites.ts';
import type { FlagSpecs } from '../../jobs/flags.ts';
import type { LockEntry } from '../../run/lock-under-test.ts';
import { oneLine } from '../../support/errors.ts';
import { type Command, EXIT, type Invocation } from '../command.ts';
import { formatGlossary } from '../table.ts';

const FLAGS = {
  ...SITE_FLAGS,
  dir: { ...SITE_FLAGS.dir, describe: 'The folder to examine, in a subfolder' },
  json: { type: 'boolean', describe: 'Print the findings as JSON, one line for each filesystem' },
} as const satisfies FlagSpecs;

function formatReport(findings: Findings, { warnings, recommendation }: Advice): string {
  const sections = describeFindings(findings).map(({ title, rows }) => `${title}\n${formatGlossary(rows)}`);
  const cautions = warnings.map((warning) => `Warning: ${oneLine(warning, 1000)}`);
  return `${[...sections, ...cautions, `Recommendation: ${recommendation}`].join('\n\n')}\n`;
}

function hasError({ kernelLocks, unusableLocks, timestamps, staleness }: Findings): boolean {
  return (
    [...kernelLocks, ...unusableLocks].some(({ result }) => result === 'error') ||
    [timestamps, ...staleness].some(({ error }) => error)
  );
}

export default {
  description: 'Examines a filesystem, and says which lock you can use on it.',
  flags: FLAGS,

  async run({ flags, catalogue, signal }: Invocation<typeof FLAGS>): Promise<number> {
    const find = (name: string): LockEntry[] => catalogue.locks.filter((lock) => lock.name === name);
    const kernelLocks = ['flock', 'fcntl'].flatMap(find);
    const fileLocks = FILE_LOCKS.flatMap(find);
    const notify = (message: string): void => console.error(message);
    const modules = [...kernelLocks, ...fileLocks].map(({ module }) => module);
    const plans = await planSites(flags, { procs: MIN_PROBERS, modules, notify, signal });
    let status: number = EXIT.ok;
    try {
      for (const plan of plans) {
        signal.throwIfAborted();
        const site = await plan.open();
        const findings = await examine(site, { kernelLocks, fileLocks, notify, signal }).finally(() => site.close());
        const advice = advise(findings);
        console.log(
          flags.json
            ? JSON.stringify({ version: FINDINGS_VERSION, ...findings, ...advice })
            : formatReport(findings, advice),
        );
        if (hasError(findings)) status = EXIT.error;
      }
    } finally {
      await Promise.all(plans.map((plan) => plan.discard()));
    }
    return status;
  },
} satisfies Command<typeof FLAGS>;
