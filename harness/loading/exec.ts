// `exec:COMMAND`: an unmodified program, of which one run is one attempt.
import { constants, existsSync, readFileSync, statSync } from 'node:fs';
import { type LockUnderTest, type Sources, UNKNOWN } from '../run/lock-under-test.ts';
import { LoadFailed } from '../run/pool.ts';
import { parseDuration } from '../support/duration.ts';
import { UsageError } from '../support/errors.ts';
import { FOLLOWER } from '../support/package.ts';
import type { TrialRun } from '../worker/program/exec-trial-run.ts';
import type { Command, ExecSpec } from '../worker/program/parts.ts';
import { PLACEHOLDER } from '../worker/program/placeholders.ts';
import { followCommand } from '../worker/syscall/following.ts';
import { COMMAND_PREFIX, splitWords } from './command-line.ts';
import { holdScratch } from './hold-scratch.ts';
import { inspectModule } from './inspect.ts';
import { findProgram, isFileWith, listSources, SCRIPT, saveCaller, saveFailure } from './programs.ts';

/** As the user gave them. */
export interface Scripts {
  setup?: string;
  invariant?: string;
}

export const EXEC_PREFIX: RegExp = /^exec:/i;

const TRIAL_RUN_PATIENCE_MS = 90_000;
const MAX_SEARCHED_BYTES = 64 * 2 ** 20;
const MEANS_SOMETHING: Record<'locks' | keyof Scripts, string[]> = {
  locks: ['{dir}', '{lock}', '{hold}'],
  setup: ['{dir}', '{lock}'],
  invariant: ['{dir}', '{lock}', '{done}', '{killed}'],
};

function listPlaceholders(text: string): string[] {
  return text.match(PLACEHOLDER) ?? [];
}

function parseCommand(text: string, flag: keyof typeof MEANS_SOMETHING): Command {
  const argv = splitWords(text, `--${flag}`);
  const stray = listPlaceholders(text).find((one) => !MEANS_SOMETHING[flag].includes(one));
  if (stray)
    throw new UsageError(`${stray} has no meaning in --${flag}, which takes ${MEANS_SOMETHING[flag].join(', ')}`);
  const [program = ''] = argv;
  if (program === '') throw new UsageError(`--${flag} names no program`);
  return { file: listPlaceholders(program).length > 0 ? program : findProgram(program), argv, cwd: process.cwd() };
}

/** An invariant that cannot run would fail, and pass for damage. */
function parseScript(scripts: Scripts, flag: keyof Scripts): Command | undefined {
  const text = scripts[flag];
  try {
    const command = text === undefined ? undefined : parseCommand(text, flag);
    const script = command?.argv[1] ?? '';
    const isMissing = SCRIPT.test(script) && /^[^-\s{][^\s{]*$/.test(script) && !existsSync(script);
    if (isMissing && /(sh|python[\d.]*|perl|ruby)$/.test(command?.file ?? ''))
      throw new LoadFailed(`there is no file "${script}"`);
    return command;
  } catch (error) {
    throw error instanceof LoadFailed ? new UsageError(`cannot use --${flag}: ${error.message}`) : error;
  }
}

function listAllSources(commands: readonly (Command | undefined)[], text: string): Sources {
  const all = commands.flatMap((one) => (one ? listSources(one.file, one.argv.slice(1), '') : []));
  const files = all.flatMap((one) => one.files ?? []);
  return { module: all[0]?.module, files, data: all.flatMap((one) => one.data ?? []), text };
}

function mayKnowOfHold({ file, argv }: Command): boolean {
  const mentions = (text: string | Buffer): boolean => text.includes('{hold}') || text.includes('LOCKRACE_HOLD');
  const isSearchable = (path: string): boolean =>
    isFileWith(constants.R_OK, path) && statSync(path).size < MAX_SEARCHED_BYTES;
  return argv.some(mentions) || [file, ...argv].some((path) => isSearchable(path) && mentions(readFileSync(path)));
}

async function makeTrialRun(spec: ExecSpec): Promise<TrialRun> {
  const guard = followCommand(FOLLOWER, '/', {});
  const report = "{ name: 'trial run', tryAcquire() {}, description: JSON.stringify(result) }";
  const module = saveCaller('program/exec-trial-run', 'makeTrialRun', [spec, guard], report);
  return JSON.parse((await inspectModule(module, TRIAL_RUN_PATIENCE_MS)).description ?? '');
}

/** Why every trial would be an error, if it would. Otherwise it settles whether the command has a hold. */
function findFailure(spec: ExecSpec, { outcome, detail, isOneShot, endsWhole }: TrialRun): string | undefined {
  spec.isOneShot = isOneShot;
  spec.awaitsTree = endsWhole && spec.invariant !== undefined;
  if (outcome === 'bad setup') throw new UsageError(detail);
  spec.hasNoHold =
    outcome === 'finishes' && spec.invariant !== undefined && !spec.command.argv.join().includes('{hold}');
  if (outcome === 'holds' || spec.hasNoHold) return undefined;
  if (outcome !== 'finishes' || mayKnowOfHold(spec.command)) return detail;
  throw new LoadFailed('it never runs {hold}; put that where the protected work goes, or give an --invariant');
}

export async function resolveExec(
  spec: string,
  { expires, name }: Record<string, string>,
  scripts: Scripts,
): Promise<Omit<LockUnderTest, 'options'>> {
  const text = spec.replace(COMMAND_PREFIX, '').trim();
  const fixedLeaseMs = expires === undefined ? undefined : parseDuration(expires, '--lock-option expires');
  const [setup, invariant] = [parseScript(scripts, 'setup'), parseScript(scripts, 'invariant')];
  const info = {
    name: name?.trim() || `exec:${text}`,
    description: `The command ${text}`,
    expires: expires !== undefined,
    blocking: true,
    knownOptions: { expires: [], name: [] },
  };
  const failing = (reason: string): Omit<LockUnderTest, 'options'> => {
    const module = saveFailure(info.name, reason);
    return { spec, module, failure: reason, sources: { text }, info: { ...info, blocking: false }, known: UNKNOWN };
  };
  const common = { spec, info, known: UNKNOWN, fixedLeaseMs };
  if (process.platform === 'win32')
    return { ...failing(''), unsupported: '{hold} needs a POSIX shell, which Windows lacks' };
  let command: Command;
  try {
    command = parseCommand(text, 'locks');
  } catch (error) {
    if (error instanceof LoadFailed) return failing(`the command could not be started: ${error.message}`);
    throw error;
  }
  const exec: ExecSpec = {
    name: info.name,
    command,
    setup,
    invariant,
    expires: info.expires,
    scratch: holdScratch(),
  };
  const alone = await makeTrialRun(exec);
  const failure = findFailure(exec, alone);
  if (failure !== undefined) return failing(failure);
  return {
    ...common,
    module: saveCaller('program/exec-lock', 'createExecLock', [exec]),
    sources: listAllSources([command, setup, invariant], [text, scripts.setup, scripts.invariant].join('\n')),
    external: true,
    exec: {
      setup: scripts.setup,
      invariant: scripts.invariant,
      hasNoHold: exec.hasNoHold,
      isOneShot: exec.isOneShot,
      tailMs: alone.tailMs,
    },
    traceable: { exec },
  };
}
