// A lock in any language, as a lock module: each call becomes a line to the program. See docs/any-language.md.
import type { ChildProcess } from 'node:child_process';
import type { Context, Hold } from '../../../locks/support/contract.ts';
import { messageOf } from '../../support/errors.ts';
import { adoptOrphans } from '../../support/orphans.ts';
import { ANSWERS, phraseRequest, readAnswer, type Verb } from './answers.ts';
import { watchForSigterm } from './end.ts';
import { awaitGreeting } from './greeting.ts';
import { type AnyLock, type Command, type EndOrder, raise, unsupported, type Wait } from './parts.ts';
import { Program } from './program.ts';
import { findRunaway } from './runaway.ts';
import { TreeWait } from './tree-wait.ts';

/** Leaves time to say so before the runner gives up on the worker. */
const GREETING_PATIENCE_MS = Number(process.env.LOCKRACE_GREETING_MS) || 10_000;

/**
 * Starts the program, which serves one trial after another. If it misbehaves from the start, the result is a lock that
 * throws the reason, and has it as its `description`, so that the runner need start no more of them.
 */
export async function startProgramLock(command: Command, defaultName: string): Promise<AnyLock> {
  watchForSigterm();
  let inUse = false;
  const onFailure = (error: Error): void => void (inUse && raise(error));
  let program = new Program(command, onFailure);
  const { waits, ...greeting } = (await awaitGreeting(program, GREETING_PATIENCE_MS).catch(() => undefined)) ?? {};
  const runaway = findRunaway();
  if (runaway) program.stop();

  // A second instance's line waits for the answer to the first's.
  let answered: Promise<unknown> = Promise.resolve();
  const ask = async (verb: Verb, context: Context): Promise<ReturnType<typeof readAnswer>> => {
    const line = phraseRequest(verb, context);
    const asking = answered.then(() => program.ask(line, ...(ANSWERS[verb] as readonly [RegExp, string])));
    answered = asking.catch(() => {});
    return readAnswer(await asking);
  };
  const take = async (context: Context): Promise<Hold | null> => {
    if (runaway) throw unsupported(`${runaway} moves to a process group of its own, so no fault would reach it`);
    inUse = true;
    const { held, token } = await ask(waits ? 'acquire' : 'try', context);
    if (!held) return null;
    return {
      token,
      renew: greeting.expires ? async (): Promise<boolean> => (await ask('renew', context)).held : undefined,
      release: (): Promise<void> => ask('release', context).then(() => program.untilTidied()),
    };
  };

  return {
    ...greeting,
    name: greeting.name ?? defaultName,
    description: program.failure && messageOf(program.failure),
    isProgram: true,
    workingFolder: command.cwd,
    ...(waits ? { runOnce: take } : { tryAcquire: take }),
    watchWait: ({ watchMs }: Context): Wait => new TreeWait(watchMs),

    endProgram(order: EndOrder): Promise<boolean> {
      // Its children must stay within reach of the end of the trial.
      adoptOrphans([program.child]);
      return program.end(order);
    },

    async runUnder(wrapper: string[], attach: (child: ChildProcess) => void): Promise<void> {
      program.stop();
      program = new Program({ ...command, argv: [...wrapper, command.file, ...command.argv.slice(1)] }, onFailure, 1);
      attach(program.child);
      await awaitGreeting(program);
    },
  };
}
