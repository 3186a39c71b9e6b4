// A command's --invariant, which is asked once every run has ended.
import { eventsOf } from '../history/events.ts';
import { formatDuration } from '../support/duration.ts';
import { RUN_ON_MS } from '../worker/program/limits.ts';
import type { ScriptOrder, ScriptResult } from '../worker/program/parts.ts';
import { countRuns } from './run-counts.ts';
import type { TrialContext } from './trial-context.ts';
import { TrialOver } from './waits.ts';

/** Records what it says. True if that is damage. `ask` has some contender run it. With a `doubt`, a failure shows nothing. */
export async function askInvariant(
  { recorder, waits }: TrialContext,
  ask: (order: ScriptOrder) => Promise<ScriptResult | undefined>,
  doubt?: string,
): Promise<boolean> {
  const counts = countRuns(recorder.events);
  const { status, trouble, output } = (await ask({ script: 'invariant', ...counts })) ?? {};
  if (trouble !== undefined) recorder.record({ type: 'failed', message: trouble });
  if (trouble !== undefined || status === undefined) throw new TrialOver();
  if (status !== 0 && doubt) waits.giveUp('inconclusive', `the invariant failed, but ${doubt}`);
  recorder.record({ type: 'invariant', status, ...counts, output: (status !== 0 && output) || undefined });
  return status !== 0;
}

/** Every run that is under way goes on to its end first. One that is still waiting at the wedge deadline is killed. */
export async function finishAndCheck(context: TrialContext): Promise<void> {
  const { setting, waits, contenders, recorder } = context;
  const { wedgeAfterMs, slackMs } = setting.timing;
  const { living } = contenders;
  if (recorder.spoiled || eventsOf(recorder, 'launched').length === 0) return;
  contenders.recordReleaseOrders();
  const finished = await waits.ask(living, 'release', (one) => one.tasks.finishRun(wedgeAfterMs), wedgeAfterMs);
  await Promise.all(living.map((one, index) => finished[index] || one.discard()));
  const quiet = await waits.ask(contenders.living, 'release', (one) => one.tasks.awaitBackground(), RUN_ON_MS);
  // One host's cache must not pass for damage.
  await waits.until(() => false, setting.site.hosts.length > 1 ? slackMs : 0);
  const witness = contenders.living[0] ?? (await contenders.startOne());
  await askInvariant(
    context,
    async (order) => (await waits.ask([witness], '--invariant', () => witness.tasks.runScript(order)))[0],
    quiet.includes(false)
      ? `what a run had left in the background was still going after ${formatDuration(RUN_ON_MS)}`
      : undefined,
  );
}
