// One trial from a fresh directory to a finished history, whatever the lock or the script does in between.
import type { History, TrialHeader } from '../history/events.ts';
import { HarnessError, messageOf, oneLine } from '../support/errors.ts';
import type { Setting } from './plan.ts';
import { LoadFailed } from './pool.ts';
import { type Rig, TrialOver } from './stage.ts';
import { Trial } from './trial.ts';

export type Script = (trial: Trial) => Promise<void>;

/** Harness errors stop the run. Anything else is this trial's error. */
async function attempt(trial: Trial, action: () => void | Promise<void>): Promise<void> {
  try {
    await action();
  } catch (error) {
    if (error instanceof HarnessError) throw error;
    if (error instanceof TrialOver) return;
    const source = error instanceof LoadFailed ? 'the lock did not load' : 'the experiment failed';
    trial.record({ type: 'failed', message: oneLine(`${source}: ${messageOf(error)}`) });
  }
}

/** Nobody may release until nobody is trying, or a late attempt would win a lock that was only just freed. */
async function dismiss(trial: Trial, { pool }: Rig): Promise<void> {
  await Promise.all(trial.contenders.filter(({ heldAt, starting }) => heldAt || starting).map((one) => one.discard()));
  await trial.halt(trial.contenders);
  const living = trial.contenders.filter(({ alive }) => alive);
  for (const { who, holds } of living) if (holds) trial.record({ type: 'release-ordered', who });
  const busy = living.filter(({ worker }) => !worker.clean);
  await trial.ask(busy, 'release', (contender) => contender.call('leave', {}));

  const keeps = new Set(living.filter(({ reusable, alive, worker }) => reusable && alive && worker.clean));
  const spent = trial.contenders.filter((contender) => !keeps.has(contender));
  for (const { worker } of keeps) {
    worker.listener = undefined;
    pool.giveBack(worker);
  }
  await Promise.all(spent.map((contender) => contender.discard()));
}

export async function runTrial(setting: Setting, rig: Rig, header: TrialHeader, script: Script): Promise<History> {
  const { site } = setting;
  const trial = new Trial(setting, rig, header.seed);
  await site.makeDir(trial.dir);
  const stop = (): void => trial.record({ type: 'inconclusive', message: 'the run was stopped' });
  rig.signal.addEventListener('abort', stop);
  await attempt(trial, () => script(trial)).finally(() => rig.signal.removeEventListener('abort', stop));
  for (const undo of trial.undo.toReversed()) await attempt(trial, undo);
  await attempt(trial, () => dismiss(trial, rig));

  for (const contender of trial.contenders) {
    if (contender.worker.listener !== contender) continue;
    await contender.discard();
    contender.worker.listener = undefined;
    if (contender.worker.launchError) throw contender.worker.launchError;
    if (!setting.cold) rig.pool.replace(contender.worker);
  }
  if (trial.recorder.spoiled) await site.checkHealth?.();
  await site.removeDir(trial.dir);
  return { header, events: await trial.recorder.finish() };
}
