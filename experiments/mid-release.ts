// kill -9 the holder just after one of the calls of its release, each call in turn. Can anyone else lead?
import type { Experiment, Survey } from '../harness/run/experiment.ts';
import type { Setting } from '../harness/run/setting.ts';
import type { Trial } from '../harness/run/trial.ts';
import { type CrashPoint, crashAt, findCrashPoints, giveUpWithoutPoint } from './support/crash-points.ts';
import { exposeCalls } from './support/program-calls.ts';
import { castLeader, FRESH_LEADER } from './support/steady-state.ts';

export default {
  name: 'mid-release',
  description: 'The holder gets kill -9 halfway through releasing, after each filesystem call in turn.',
  audit: { asks: ['exclusion', 'crash'] },

  variants: (_: Setting, survey: Survey): Promise<CrashPoint[]> =>
    findCrashPoints(survey, 'release', (trial, contender) => trial.lead(contender)),

  async run(trial: Trial, point: CrashPoint): Promise<void> {
    if (!point.call) return giveUpWithoutPoint(trial, 'release', point);
    const { leader, watchers } = await castLeader(trial, FRESH_LEADER);
    await exposeCalls(trial, leader);
    await trial.lead(leader);
    await crashAt(trial, leader, point.call, () => trial.release(leader));
    await trial.watch(watchers);
    await trial.awaitSuccessor(watchers);
  },
} satisfies Experiment<CrashPoint>;
