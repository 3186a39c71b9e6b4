import { join } from 'node:path';
import type { FlagSpecs } from '../../jobs/flags.ts';
import { oneLine } from '../../support/errors.ts';
import { type Command, EXIT, type Invocation } from '../command.ts';

const FLAGS = {
  out: { type: 'string', describe: 'Where to write the report', defaultDescription: 'the first DIR' },
  trial: { type: 'string', repeats: true, describe: "Also draw this trial, by its history's number or path" },
} as const satisfies FlagSpecs;

export default {
  description: 'Turns saved runs into a web page, Markdown and charts.',
  operands: { usage: 'DIR...', min: 1, max: Number.POSITIVE_INFINITY },
  flags: FLAGS,

  async run({ flags, operands, signal }: Invocation<typeof FLAGS>): Promise<number> {
    // `lockrace --help` loads every command, and should stay quick.
    const { writeReport } = await import('../../report/report.ts');
    const out = flags.out ?? operands[0] ?? '.';
    const { figures, warnings } = await writeReport(operands, { out, trials: flags.trial, signal });
    for (const warning of warnings) console.log(oneLine(warning));
    console.log(`${join(out, 'report.html')}\n${join(out, 'report.md')}`);
    if (figures > 0) console.log(`${join(out, 'charts')}: ${figures} as SVG and PNG`);
    return EXIT.ok;
  },
} satisfies Command<typeof FLAGS>;
