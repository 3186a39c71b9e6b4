// An unmodified command as a lock module, with no tracer. See docs/programs.md.
import type { ChildProcess } from 'node:child_process';
import type { Context, Hold } from '../../../locks/support/contract.ts';
import type { WorkerReport } from '../../history/events.ts';
import { adoptOrphans } from '../../support/orphans.ts';
import { killOtherGroups } from '../../support/process-tree.ts';
import type { Background } from './background.ts';
import { CommandRun } from './command-run.ts';
import { endChild, isTerminating, watchForSigterm } from './end.ts';
import { ExecAttempt } from './exec-attempt.ts';
import { HoldPipe } from './hold-pipe.ts';
import { RUN_ON_MS } from './limits.ts';
import {
  type AnyLock,
  type EndOrder,
  type ExecSpec,
  raise,
  type ScriptOrder,
  type ScriptResult,
  type Wait,
} from './parts.ts';
import { expand } from './placeholders.ts';
import { runScript } from './scripts.ts';
import { TreeWait } from './tree-wait.ts';

/** What a SIGTERM or the trial's end has stopped did not finish. */
async function reportEnd(
  { background, child }: CommandRun,
  sessions: ReadonlySet<number | undefined>,
  { signal }: Context,
  report: (report: WorkerReport) => void,
): Promise<void> {
  await background.untilOnly((session) => session !== child.pid && sessions.has(session));
  if (!signal.aborted && !isTerminating()) report({ type: 'background-ended' });
}

export function createExecLock(spec: ExecSpec): AnyLock {
  // What a command leaves running must stay within reach of a fault, and of the end of its trial.
  adoptOrphans();
  watchForSigterm();
  const pipe = new HoldPipe(spec.scratch);
  const trials = new WeakSet<Context>();
  /** Each of the trial's runs leads one. */
  const sessions = new Set<number | undefined>();
  let under: { wrapper: string[]; attach(child: ChildProcess): void } | undefined;
  let run: CommandRun | undefined;
  /** Of all the trial's runs. */
  let background: Background | undefined;

  const endTrial = (): void => {
    sessions.clear();
    run?.kill();
    killOtherGroups();
  };
  const runOnce = (context: Context, report: (report: WorkerReport) => void): Promise<Hold | null> => {
    const isFirst = !trials.has(context);
    if (isFirst) context.signal.addEventListener('abort', endTrial);
    trials.add(context);
    pipe.reset();
    report({ type: 'launched' });
    const started = new CommandRun(expand(spec.command, { dir: context.dir, hold: pipe.script }), under?.wrapper ?? []);
    if (isFirst) background = started.background;
    run = started;
    sessions.add(started.child.pid);
    under?.attach(started.child);
    void started.ended.then(({ code, signal }) => {
      const stderr = (isFirst && started.stderr.text.replaceAll(context.dir, '{dir}')) || undefined;
      const goesOn = (spec.awaitsTree && code === 0 && started.background.isRunning) || undefined;
      report({ type: 'ended', code, signal, wins: (spec.hasNoHold && code === 0) || undefined, goesOn, stderr });
      if (goesOn) void reportEnd(started, sessions, context, report);
    });
    return new ExecAttempt(started, pipe, raise).untilHeld();
  };

  return {
    name: spec.name,
    expires: spec.expires,
    isProgram: true,
    workingFolder: spec.command.cwd,
    endProgram: (order: EndOrder): Promise<boolean> => endChild(run?.child, order),
    runOnce,
    awaitBackground: async (): Promise<boolean> =>
      !spec.awaitsTree || (await background?.untilGone(RUN_ON_MS)) !== false,
    watchWait: ({ watchMs }: Context): Wait => new TreeWait(watchMs),
    runUnder: async (wrapper: string[], attach: (child: ChildProcess) => void): Promise<void> => {
      under = { wrapper, attach };
    },
    runScript: (order: ScriptOrder, dir: string): ScriptResult => runScript(spec, order, dir),
  };
}
