import { MERGE_FLAGS, mergeJob } from '../../jobs/merge-job.ts';
import type { Command, Invocation } from '../command.ts';
import { conclude } from '../outcome.ts';

export default {
  description: 'Pools the trials of runs that are alike into a new folder.',
  operands: { usage: 'DIR DIR...', min: 2, max: Number.POSITIVE_INFINITY },
  flags: MERGE_FLAGS,

  async run({ flags, operands, catalogue, signal }: Invocation<typeof MERGE_FLAGS>): Promise<number> {
    return conclude(await mergeJob(operands, flags, signal), catalogue, flags.check);
  },
} satisfies Command<typeof MERGE_FLAGS>;
