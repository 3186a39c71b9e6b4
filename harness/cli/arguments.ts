// Reads a command's arguments. Values stay text: each job checks its own, and names the flag when one is wrong.
import parse from 'yargs-parser';
import type { FlagSpecs, FlagValues } from '../jobs/flags.ts';
import { UsageError } from '../support/errors.ts';
import { nearest } from '../support/names.ts';
import type { Command } from './command.ts';

export interface Arguments {
  flags: FlagValues<FlagSpecs>;
  operands: string[];
}

const PARSING = {
  'camel-case-expansion': false,
  'dot-notation': false,
  'parse-numbers': false,
  'parse-positional-numbers': false,
  'boolean-negation': false,
};

/** Only help needs the whole of yargs, which takes ten times as long to load as its parser. */
export async function formatHelp(name: string, command: Command): Promise<string> {
  const { default: yargs } = await import('yargs');
  const usage = ['lockrace', name, command.operands?.usage, '[flags]'].filter(Boolean).join(' ');
  const width = Math.min(process.stdout.columns || 120, 120);
  const described = yargs([])
    .parserConfiguration(PARSING)
    .locale('en')
    .help(false)
    .version(false)
    .options(command.flags);
  return described.usage(`${usage}\n\n${command.description}`).wrap(width).getHelp();
}

function checkOperands(name: string, { operands: wanted }: Command, operands: readonly string[]): void {
  const { usage = '', min = 0, max = 0 } = wanted ?? {};
  if (operands.length < min) throw new UsageError(`something is missing: lockrace ${name} ${usage}`);
  if (operands.length > max) {
    const hint = 'with npm, put -- before the flags: npm run exp -- --trials 30';
    throw new UsageError(`unexpected argument "${operands[max]}" (${hint})`);
  }
}

export function parseArguments(name: string, command: Command, args: readonly string[]): Arguments {
  const named = (type: string): string[] =>
    Object.keys(command.flags).filter((flag) => command.flags[flag]?.type === type);
  const options = { string: named('string'), boolean: named('boolean'), configuration: PARSING };
  const { _: positionals, ...given } = parse([...args], options);
  const flags: Record<string, unknown> = {};
  for (const [flag, value] of Object.entries(given)) {
    const spec = Object.hasOwn(command.flags, flag) ? command.flags[flag] : undefined;
    if (!spec) {
      const guess = nearest(flag, [...Object.keys(command.flags), 'help']);
      throw new UsageError(`unknown flag --${flag}: ${guess ? `did you mean --${guess}?` : 'see --help'}`);
    }
    const values = [value].flat();
    if (values.includes('')) throw new UsageError(`--${flag} needs a value`);
    if (values.length > 1 && !spec.repeats) throw new UsageError(`--${flag} is given more than once`);
    // yargs reads anything but "true" as false, which would turn --check=yes off.
    if (spec.type === 'boolean' && args.some((arg) => new RegExp(`^--${flag}=(?!(true|false)$)`).test(arg))) {
      throw new UsageError(`--${flag} takes no value`);
    }
    flags[flag] = spec.repeats ? values : value;
  }
  const operands = positionals.map(String);
  checkOperands(name, command, operands);
  return { flags: flags as Arguments['flags'], operands };
}
