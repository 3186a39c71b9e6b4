// Picks the command, and turns whatever ends it into an exit status.
import { constants } from 'node:os';
import type { Catalogue } from '../jobs/catalogue.ts';
import { HarnessError, oneLine, UsageError } from '../support/errors.ts';
import { explainOwnLimit } from '../support/limit-errors.ts';
import { unknownName } from '../support/names.ts';
import { adoptOrphans } from '../support/orphans.ts';
import { listCompiled, version } from '../support/package.ts';
import { formatHelp, parseArguments } from './arguments.ts';
import { type Command, EXIT } from './command.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
type StopSignal = (typeof STOP_SIGNALS)[number];

const names = listCompiled('harness/cli/commands');

async function loadCommand(name: string): Promise<Command> {
  if (!names.includes(name)) throw unknownName('command', name, names);
  return (await import(`./commands/${name}.js`)).default;
}

async function printHelp(name: string, command: Command): Promise<void> {
  console.log(await formatHelp(name, command));
  if (name !== 'run') return;
  console.log('\nOther commands, each with a --help of its own:');
  for (const other of names.filter((one) => one !== name)) {
    console.log(`  ${other.padEnd(9)} ${(await loadCommand(other)).description}`);
  }
}

async function dispatch(argv: readonly string[], catalogue: Catalogue, signal: AbortSignal): Promise<number> {
  // Anything else is `run`'s: npm turns `npm run exp --trials 30` into a bare `30`, which gets a hint of its own.
  const named = /^[a-z]+$/i.test(argv[0] ?? '');
  const [name = 'run', ...args] = named ? argv : ['run', ...argv];
  const command = await loadCommand(name);
  if (args.includes('--help') || args.includes('-h')) await printHelp(name, command);
  else if (args.includes('--version')) console.log(version);
  else return command.run({ ...parseArguments(name, command, args), catalogue, signal });
  return EXIT.ok;
}

function explain(error: unknown): number {
  const limit = explainOwnLimit(error);
  if (limit) console.error(`lockrace: ${limit}`);
  else if (error instanceof UsageError) console.error(`lockrace: ${oneLine(error.message, 1000)}`);
  else if (error instanceof HarnessError) console.error(`lockrace: ${error.message}`);
  else console.error('lockrace: internal error:', error);
  return error instanceof UsageError && !limit ? EXIT.usage : EXIT.error;
}

export async function main(argv: readonly string[], catalogue: Catalogue): Promise<number> {
  adoptOrphans();
  const stop = new AbortController();
  // npm passes on the Ctrl-C that the terminal has already sent, so a repeat does not mean impatience.
  for (const name of STOP_SIGNALS) process.on(name, () => stop.abort(name));
  // A reader that goes away, as `head` does, must not cost the run.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  // Node's own status for a crash is 1, which would read as a finding.
  process.on('uncaughtException', (error) => process.exit(explain(error)));

  const status = await dispatch(argv, catalogue, stop.signal).catch((error: unknown) =>
    stop.signal.aborted ? EXIT.error : explain(error),
  );
  return stop.signal.aborted ? 128 + constants.signals[stop.signal.reason as StopSignal] : status;
}
