// Runs an `exec:` command alone on a free lock, before any trial. What is wrong with it then takes seconds to
// learn, and not a deadline in every trial.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { now } from '../../support/clock.ts';
import { messageOf } from '../../support/errors.ts';
import { adoptOrphans } from '../../support/orphans.ts';
import { killOtherGroups } from '../../support/process-tree.ts';
import { settlesWithin } from '../../support/waiting.ts';
import { CommandRun } from './command-run.ts';
import { ExecAttempt } from './exec-attempt.ts';
import { HoldPipe } from './hold-pipe.ts';
import { RUN_ON_MS, TOO_MANY_TASKS, TOO_MUCH_OUTPUT } from './limits.ts';
import type { ExecSpec } from './parts.ts';
import { expand } from './placeholders.ts';
import { runScript } from './scripts.ts';

/** `finishes`: it exited 0 and did not run `{hold}`. `isOneShot`: a second run in the same folder ended sooner. */
export type TrialRun = {
  outcome: 'holds' | 'finishes' | 'refused' | 'fails' | 'bad setup';
  detail?: string;
  isOneShot?: boolean;
  /** All that it left running ended by itself. */
  endsWhole?: boolean;
  /** How long it went on after its hold. */
  tailMs?: number;
};

/** A lock may take an attempt or two to prepare its folder. */
const TRIES = 3;
/** One that is still waiting by then has work to do. */
const SECOND_RUN_MS = 2000;

async function tryOnce(run: CommandRun, pipe: HoldPipe, patienceMs: number): Promise<TrialRun> {
  const within = `within ${patienceMs / 1000} s`;
  const holding = new ExecAttempt(run, pipe, (error) => run.fail(error.message)).untilHeld();
  const fails = (what: string): TrialRun => ({ outcome: 'fails', detail: what + run.stderr.remark });
  if (!(await settlesWithin(holding, patienceMs)))
    return fails(`on a free lock the command neither ran {hold} nor ended ${within}`);
  const releasing = (await holding)?.release();
  if (releasing) {
    const since = now();
    if (!(await settlesWithin(releasing, patienceMs)))
      return fails(`the command did not end ${within} after {hold} had`);
    await releasing;
    return { outcome: 'holds', tailMs: now() - since };
  }
  const { code, signal } = await run.ended;
  const how = signal ? `died of ${signal}` : `exited with status ${code}`;
  return {
    outcome: code === 0 ? 'finishes' : 'refused',
    detail: `on a free lock the command ${how} without running {hold}${run.stderr.remark}`,
  };
}

/** The first try is under `guard`, which stops a program at once if it forks without end. It may not work here. */
async function keepTrying(
  spec: ExecSpec,
  dir: string,
  pipe: HoldPipe,
  guard: readonly string[],
  patienceMs = RUN_ON_MS,
): Promise<TrialRun> {
  for (let tries = 1; ; tries++) {
    const run = new CommandRun(expand(spec.command, { dir, hold: pipe.script }), tries === 1 ? guard : []);
    const thrown = (error: unknown): TrialRun => ({ outcome: 'fails', detail: messageOf(error) });
    const { outcome, detail, tailMs } = await tryOnce(run, pipe, patienceMs).catch(thrown);
    const hasWorked = outcome === 'holds' || outcome === 'finishes';
    // It may release in the background, and the next run must not find the lock taken.
    const endsWhole = hasWorked && (await run.background.untilGone(spec.invariant ? patienceMs : SECOND_RUN_MS));
    run.kill();
    killOtherGroups();
    const isGuardsFault =
      tries === 1 && run.failure && ![TOO_MANY_TASKS, TOO_MUCH_OUTPUT].includes(run.failure.message);
    const mayYetHold = outcome === 'refused' || (outcome === 'finishes' && !spec.invariant);
    if (tries === TRIES || !(mayYetHold || isGuardsFault))
      return { outcome, endsWhole, tailMs, detail: detail?.replaceAll(dir, '{dir}') };
  }
}

export async function makeTrialRun(spec: ExecSpec, guard: readonly string[]): Promise<TrialRun> {
  adoptOrphans();
  const dir = mkdtempSync(join(spec.scratch, 'trial-'));
  const trouble = spec.setup && runScript(spec, { script: 'setup' }, dir).trouble;
  if (trouble) return { outcome: 'bad setup', detail: trouble };
  const pipe = new HoldPipe(spec.scratch);
  const first = await keepTrying(spec, dir, pipe, guard);
  if (first.outcome !== 'holds' && first.outcome !== 'finishes') return first;
  if (first.outcome === 'finishes' && !spec.invariant) return first;
  const second = await keepTrying(spec, dir, pipe, [], SECOND_RUN_MS);
  return { ...first, isOneShot: second.outcome !== first.outcome && second.outcome !== 'fails' };
}
