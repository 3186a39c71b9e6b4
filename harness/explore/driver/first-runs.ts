// What a search learns from running a program on its own: its quiet looks, and whether what --setup makes may be copied.
import { isUnderWay, RUN, type StepResult, type Stop } from '../../calls/held-contender.ts';
import { findQuiet } from '../../calls/quiet.ts';
import type { SavedEntry } from '../../worker/node/stepping/protocol.ts';
import { agrees } from '../model/model.ts';
import type { Execution } from './executor.ts';

const MAX_WATCHED_CALLS = 20_000;
/** Names that follow the time, as git's do, are the same in two runs within one second. */
const MORE_SETUPS = 2;

/** Runs `script` with one contender in a new folder, which `filling` is to fill in place of --setup. */
export type RunAlone = (script: (execution: Execution) => Promise<void>, filling?: SavedEntry[]) => Promise<void>;

export interface FirstRuns {
  quiet: readonly string[];
  /** With it every schedule has the same files, though --setup may put the time in them. */
  filling?: SavedEntry[];
  /** A copy was made and found wanting. One of a dead holder's files would have the same files in it. */
  copiesMislead: boolean;
}

async function fill(execution: Execution, saves: boolean): Promise<SavedEntry[] | undefined> {
  await execution.contender(0);
  await execution.fill?.(0);
  return saves ? ((await execution.save(0)) as SavedEntry[] | undefined) : undefined;
}

/** Up to its first sleep. */
async function takeSteps(execution: Execution): Promise<StepResult[]> {
  const contender = await execution.contender(0);
  const steps: StepResult[] = [];
  do steps.push(...(await contender.steps(0, [RUN], true)));
  while (isUnderWay(contender.stops[0] as Stop, 0) && steps.length < MAX_WATCHED_CALLS);
  return steps;
}

/** Whether --setup gives the same names in another folder. */
async function repeatsNames(runAlone: RunAlone, first: SavedEntry[]): Promise<boolean> {
  const namesOf = (copy?: SavedEntry[]): string | undefined => copy?.map(({ path }) => path).join('\0');
  const names = [namesOf(first)];
  for (let more = 0; more < MORE_SETUPS; more++) {
    await runAlone(async (execution) => void names.unshift(namesOf(await fill(execution, true))));
    if (names[0] !== undefined && names[0] === names[1]) return true;
  }
  return false;
}

async function repeatsSteps(runAlone: RunAlone, copy: SavedEntry[], onOriginal: StepResult[]): Promise<boolean> {
  let steps: StepResult[] = [];
  await runAlone(async (execution) => {
    await fill(execution, false);
    steps = await takeSteps(execution);
  }, copy);
  return steps.length === onOriginal.length && steps.every((step, at) => agrees(step, onOriginal[at] as StepResult));
}

export async function makeFirstRuns(runAlone: RunAlone, hasSetup: boolean): Promise<FirstRuns> {
  let copy: SavedEntry[] | undefined;
  let steps: StepResult[] = [];
  await runAlone(async (execution) => {
    copy = await fill(execution, hasSetup);
    steps = await takeSteps(execution);
  });
  // What --setup makes may be tied to its folder in ways that no look at one copy shows, as by a hash.
  const isFaithful = copy && (await repeatsNames(runAlone, copy)) && (await repeatsSteps(runAlone, copy, steps));
  const calls = steps.flatMap(({ next }) => (next.at === 'call' ? [next.call] : []));
  return { quiet: findQuiet(calls), filling: isFaithful ? copy : undefined, copiesMislead: isFaithful === false };
}
