// kill -9 a process just after one of the filesystem calls of its acquire, each call in turn. Can anyone else lead?
import type { Experiment, Survey } from '../harness/run/experiment.ts';
import type { Setting } from '../harness/run/setting.ts';
import type { Trial } from '../harness/run/trial.ts';
import { type CrashPoint, crashAt, findCrashPoints, giveUpWithoutPoint } from './support/crash-points.ts';
import { exposeCalls } from './support/program-calls.ts';
import { castLeader, FRESH_LEADER } from './support/steady-state.ts';

export default {
  name: 'mid-acquire',
  description: 'A process gets kill -9 halfway through taking the lock, after each filesystem call in turn.',
  audit: { asks: ['exclusion', 'crash'] },
  needsNoHolder: true,

  variants: (_: Setting, survey: Survey): Promise<CrashPoint[]> =>
    findCrashPoints(survey, 'acquire', (trial, contender) => trial.lead(contender)),

  async run(trial: Trial, point: CrashPoint): Promise<void> {
    if (!point.call) return giveUpWithoutPoint(trial, 'acquire', point);
    const { leader: victim, watchers } = await castLeader(trial, FRESH_LEADER);
    await exposeCalls(trial, victim);
    await crashAt(trial, victim, point.call, () => victim.call('attempt', {}));
    await trial.watch(watchers);
    await trial.awaitSuccessor(watchers);
  },
} satisfies Experiment<CrashPoint>;
