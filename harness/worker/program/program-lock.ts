// A lock in any language, as a lock module: each call becomes a line to the program. See docs/any-language.md.
import type { Context, Hold, Lock } from '../../../locks/support/contract.ts';
import { messageOf } from '../../support/errors.ts';
import { awaitGreeting } from './greeting.ts';
import { type Launch, Program } from './program.ts';
import { findRunaway } from './runaway.ts';

export interface ProgramLock extends Lock {
  /** Replaces the program with a new one that `wrapper` runs. `attach` sees it before it has greeted. */
  restartUnder(wrapper: string[], attach: (program: Program) => void): Promise<void>;
}

/** Leaves time to say so before the runner gives up on the worker. */
const GREETING_PATIENCE_MS = Number(process.env.LOCKRACE_GREETING_MS) || 10_000;

const ANSWERS = {
  try: [/^(held( \d{1,15})?|busy|(error|unsupported)( .*)?)$/, '"held" or "busy"'],
  renew: [/^(held|lost|(error|unsupported)( .*)?)$/, '"held" or "lost"'],
  release: [/^(released|(error|unsupported)( .*)?)$/, '"released"'],
} as const;

function unsupported(message: string): Error {
  return Object.assign(new Error(message), { code: 'ELOCKUNSUPPORTED' });
}

async function ask(program: Program, verb: keyof typeof ANSWERS, ...args: (string | number)[]): Promise<string[]> {
  const [expects, form] = ANSWERS[verb];
  const words = (await program.ask([verb, ...args].join(' '), expects, form))?.split(' ') ?? [];
  const reason = words.slice(1).join(' ') || 'the program gave no reason';
  if (words[0] === 'error') throw new Error(reason);
  if (words[0] === 'unsupported') throw unsupported(reason);
  return words;
}

/** The worker reports an uncaught error at once, and takes itself out of use. */
function raise(error: Error): void {
  process.nextTick(() => {
    throw error;
  });
}

/**
 * Starts the program, which serves one trial after another. If it misbehaves from the start, the result is a lock that
 * throws the reason, and has it as its `description`, so that the runner need start no more of them.
 */
export async function startProgramLock(launch: Launch, defaultName: string): Promise<ProgramLock> {
  let inUse = false;
  const onFailure = (error: Error): void => void (inUse && raise(error));
  let program = new Program(launch, onFailure);
  const greeting = await awaitGreeting(program, GREETING_PATIENCE_MS).catch(() => undefined);
  const runaway = findRunaway();
  if (runaway) program.stop();

  return {
    ...greeting,
    name: greeting?.name ?? defaultName,
    description: program.failure && messageOf(program.failure),

    async tryAcquire({ leaseMs, id, path }: Context): Promise<Hold | null> {
      if (runaway) throw unsupported(`${runaway} moves to a process group of its own, so no fault would reach it`);
      if (path.includes('\n')) throw unsupported("the lock's path has a newline in it");
      inUse = true;
      const [answer, token] = await ask(program, 'try', leaseMs, id, path);
      if (answer !== 'held') return null;
      return {
        token: token === undefined ? undefined : Number(token),
        renew: greeting?.expires
          ? async (): Promise<boolean> => (await ask(program, 'renew'))[0] === 'held'
          : undefined,
        release: async (): Promise<void> => void (await ask(program, 'release')),
      };
    },

    async restartUnder(wrapper: string[], attach: (program: Program) => void): Promise<void> {
      program.stop();
      program = new Program({ ...launch, argv: [...wrapper, ...launch.argv] }, onFailure, 1);
      attach(program);
      await awaitGreeting(program);
    },
  };
}
