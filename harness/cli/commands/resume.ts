import { RESUME_FLAGS, resumeJob } from '../../jobs/resume-job.ts';
import type { Command, Invocation } from '../command.ts';
import { conclude } from '../outcome.ts';
import { Progress } from '../progress.ts';

export default {
  description: 'Continues a run that was stopped, or adds trials to it.',
  operands: { usage: 'DIR', min: 1, max: 1 },
  flags: RESUME_FLAGS,

  async run({ flags, operands: [dir = ''], catalogue, signal }: Invocation<typeof RESUME_FLAGS>): Promise<number> {
    const progress = new Progress(signal);
    const outcome = await resumeJob(dir, flags, catalogue, progress).finally(() => progress.stop());
    return conclude(outcome, catalogue, flags.check ?? outcome.manifest.flags?.check === true);
  },
} satisfies Command<typeof RESUME_FLAGS>;
