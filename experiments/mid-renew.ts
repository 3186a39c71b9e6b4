// kill -9 the holder just after one of the calls of a renewal, each call in turn. Can anyone else lead?
import type { Contender } from '../harness/run/contender.ts';
import type { Experiment, Survey } from '../harness/run/experiment.ts';
import type { Setting } from '../harness/run/setting.ts';
import type { Trial } from '../harness/run/trial.ts';
import { type CrashPoint, crashAt, findCrashPoints, giveUpWithoutPoint } from './support/crash-points.ts';
import { exposeCalls } from './support/program-calls.ts';
import { castLeader, FRESH_LEADER } from './support/steady-state.ts';

async function renewOnce(trial: Trial, contender: Contender): Promise<void> {
  const { leaseMs, renewMs } = trial.timing;
  await trial.lead(contender);
  await trial.until(() => trial.events.some(({ type }) => type === 'renewed'), Math.max(leaseMs, 2 * renewMs));
  // The worker answers only once it has run, so a stall is not taken for a lock that never renews.
  await trial.volley([contender]);
}

export default {
  name: 'mid-renew',
  description: 'The holder gets kill -9 halfway through a renewal, after each filesystem call in turn.',
  audit: { asks: ['exclusion', 'crash'] },

  async variants({ lock }: Setting, survey: Survey): Promise<CrashPoint[]> {
    const points = await findCrashPoints(survey, 'renew', renewOnce);
    // A lock that renews by itself makes those calls while it simply holds.
    return points[0]?.call || !lock.info.expires ? points : findCrashPoints(survey, 'hold', renewOnce);
  },

  async run(trial: Trial, point: CrashPoint): Promise<void> {
    if (!point.call) return giveUpWithoutPoint(trial, 'renew', point);
    const { leader, watchers } = await castLeader(trial, FRESH_LEADER);
    await exposeCalls(trial, leader);
    await crashAt(trial, leader, point.call, () => leader.call('attempt', {}));
    await trial.watch(watchers);
    await trial.awaitSuccessor(watchers);
  },
} satisfies Experiment<CrashPoint>;
