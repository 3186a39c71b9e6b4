// Fail one of a contender's calls, each call in turn. The lock may report the error, but it must stay exclusive, and
// others must be able to get it: at the latest once the victim has tried again and exited, as a real program would.
import type { Contender } from '../harness/run/contender.ts';
import type { Experiment, Survey } from '../harness/run/experiment.ts';
import type { Setting } from '../harness/run/setting.ts';
import type { Trial } from '../harness/run/trial.ts';
import { type FailureCase, failCall, findCallFailures } from './support/call-failures.ts';
import { outwaitHeartbeat } from './support/heartbeat.ts';
import { exposeCalls } from './support/program-calls.ts';
import { castLeader, FRESH_LEADER } from './support/steady-state.ts';
import { lacksSigterm } from './support/windows.ts';

function hasFired(trial: Trial): boolean {
  return trial.events.some(({ type }) => type === 'fired');
}

async function awaitRecovery(trial: Trial, victim: Contender, watchers: Contender[]): Promise<void> {
  const recovered = (): boolean => watchers.some(({ hasHeld }) => hasHeld);
  if (!(await trial.until(recovered, 2 * trial.timing.watchMs))) {
    await trial.volley([victim]);
    if (victim.holds) await trial.release(victim);
    if (!(await trial.until(recovered, 2 * trial.timing.watchMs))) {
      await trial.terminate(victim, { onHolder: false, startsGap: false });
    }
  }
  await trial.awaitSuccessor(watchers);
}

export default {
  name: 'errno',
  description: 'Each filesystem call in turn fails with EIO, ESTALE or ENOSPC, or works but reports failure.',
  audit: { asks: ['errors'], procs: 3 },
  hidesGap: true,

  unsupported: lacksSigterm,

  variants: (_: Setting, survey: Survey): Promise<FailureCase[]> => findCallFailures(survey),

  async run(trial: Trial, { name, failure, contended, isHeartbeat, trouble }: FailureCase): Promise<void> {
    if (!failure) {
      const contender = await trial.startOne();
      await exposeCalls(trial, contender, 'all');
      await trial.lead(contender); // a lock that throws or hangs is an error, not unsupported
      if (trouble) trial.giveUp('inconclusive', `its calls could not be listed: ${trouble}`);
      trial.giveUp('inapplicable', 'the lock makes no call that can be intercepted');
    }
    const { leader: victim, watchers } = await castLeader(trial, FRESH_LEADER);
    await exposeCalls(trial, victim, 'all');
    const holder = contended ? (watchers[0] as Contender) : victim;
    if (contended) await trial.lead(holder);

    if (isHeartbeat) trial.trace(victim);
    // The call may come at any time from now on, or never.
    trial.fault('errno', () => failCall(trial.hold(victim), failure), { label: name, victim }).catch(() => {});
    await trial.volley([victim]);
    await trial.watch(watchers.filter((watcher) => watcher !== holder));
    if (failure.call.phase !== 'release') await trial.until(() => hasFired(trial), trial.timing.wedgeAfterMs);
    await trial.sleep(2 * trial.timing.watchMs); // everyone tries while the holder still holds
    if (isHeartbeat && hasFired(trial)) await outwaitHeartbeat(trial, victim, watchers);

    if (holder.holds) await trial.release(holder);
    if (contended) {
      holder.hasHeld = false;
      await trial.watch([holder]);
    }
    await awaitRecovery(trial, victim, watchers);
  },
} satisfies Experiment<FailureCase>;
