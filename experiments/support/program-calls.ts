import type { Contender } from '../../harness/run/contender.ts';
import type { Trial } from '../../harness/run/trial.ts';

/** Under strace a program is stopped at every file that it opens as it starts. */
const TRACED_START_MS = 30_000;

/**
 * If the lock is another program's, starts that again under strace, so that its system calls can be traced and held
 * like a module's. Call it before the contender's first attempt.
 */
export async function exposeCalls(trial: Trial, contender: Contender): Promise<void> {
  if (!trial.setting.lock.external) return;
  await contender.starting;
  contender.reusable = false;
  const restart = (): Promise<string | undefined> => contender.tasks.traceProgram();
  const [obstacle] = await trial.ask([contender], 'its start under strace', restart, TRACED_START_MS);
  if (typeof obstacle === 'string') trial.giveUp('unsupported', obstacle);
}
