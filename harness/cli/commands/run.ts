import { RUN_FLAGS } from '../../jobs/run-flags.ts';
import { runJob } from '../../jobs/run-job.ts';
import type { Command, Invocation } from '../command.ts';
import { conclude } from '../outcome.ts';
import { Progress } from '../progress.ts';

export default {
  description: 'Races processes against locks, injects faults, and writes CSV.',
  flags: RUN_FLAGS,

  async run({ flags, catalogue, signal }: Invocation<typeof RUN_FLAGS>): Promise<number> {
    const progress = new Progress(signal);
    return conclude(await runJob(flags, catalogue, progress).finally(() => progress.stop()), catalogue, flags.check);
  },
} satisfies Command<typeof RUN_FLAGS>;
