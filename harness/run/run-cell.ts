// The trials of one cell of the grid, overlapped where they mostly wait.
import pMap from 'p-map';
import { eventsOf, type History, type RunnerReport } from '../history/events.ts';
import type { Variant } from './experiment.ts';
import { type Cell, countLanes, planTrial } from './plan.ts';
import { runTrial, type Script } from './run-trial.ts';
import { findOutOfReach } from './set-up.ts';
import type { Rig } from './stage.ts';

export interface CellListener {
  onHistory(history: History): void;
  /** Something that the user should know to read the results rightly. */
  onWarning(message: string): void;
}

/** Each hang costs seconds, so a cell whose first trials all hang is not run to its end. */
const HANGS_BEFORE_SKIPPING = 2;

function* trialNumbers(count: number): Generator<number> {
  for (let trial = 1; trial <= count; trial++) yield trial;
}

function notRun(cell: Cell, trial: number, variant: string, report: RunnerReport): History {
  return { header: planTrial(cell, trial, variant), events: [{ t: 0, ...report }] };
}

async function findVariants(cell: Cell, rig: Rig, listener: CellListener): Promise<Variant[]> {
  const { experiment, lock, trials } = cell;
  const survey = (script: Script): Promise<History> => runTrial(cell, rig, planTrial(cell, 0, ''), script);
  const variants = (await experiment.variants?.(cell, survey)) ?? [];
  if (variants.length > trials) {
    const count = variants.length;
    listener.onWarning(
      `${experiment.name} has ${count} cases for ${lock.info.name}; --trials ${count} covers them all`,
    );
  }
  return variants.length > 0 ? variants : [{ name: '' }];
}

/** Once `signal` aborts, no further trial is reported. Trials under way are waited for even after a failure. */
export async function runCell(cell: Cell, rig: Rig, listener: CellListener, signal: AbortSignal): Promise<void> {
  const { experiment, lock, site } = cell;
  const unsupported = lock.unsupported ?? findOutOfReach(lock, site) ?? (await experiment.unsupported?.(cell));
  if (unsupported) {
    for (const trial of trialNumbers(cell.trials)) {
      listener.onHistory(notRun(cell, trial, '', { type: 'unsupported', message: unsupported }));
    }
    return;
  }

  const lanes = countLanes(cell);
  const spares = experiment.runsAlone ? 0 : lanes;
  await rig.pool.prepare(lock, cell.cold ? 0 : lanes * cell.procs + spares);
  const variants = await findVariants(cell, rig, listener);
  let finished = 0;
  let hung = 0;
  let failure: { error: unknown } | undefined;

  const runOne = async (trial: number): Promise<void> => {
    const variant = variants[(trial - 1) % variants.length] as Variant;
    if (hung >= Math.max(HANGS_BEFORE_SKIPPING, variants.length) && hung === finished) {
      const message = `not run: the lock hung in each of the first ${hung} trials`;
      return listener.onHistory(notRun(cell, trial, variant.name, { type: 'failed', message }));
    }
    const history = await runTrial(cell, rig, planTrial(cell, trial, variant.name), (one) =>
      experiment.run(one, variant),
    );
    if (site.failure) throw site.failure;
    if (signal.aborted || failure) return;
    finished++;
    if (hung === finished - 1 && eventsOf(history, 'hung').length > 0) hung++;
    listener.onHistory(history);
  };

  function* untilStopped(): Generator<number> {
    for (const trial of trialNumbers(cell.trials)) {
      if (signal.aborted || failure) return;
      yield trial;
    }
  }
  const keepFailure = (error: unknown): void => {
    failure ??= { error };
  };
  await pMap(untilStopped(), (trial) => runOne(trial).catch(keepFailure), { concurrency: lanes });
  if (failure) throw failure.error;
}
