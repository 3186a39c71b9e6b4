// A program under the tracer, as a lock module for the explorer.
import type { Context, Hold } from '../../../locks/support/contract.ts';
import { codeOf, messageOf } from '../../support/errors.ts';
import { type ExecSpec, type ScriptOrder, type ScriptResult, unsupported } from '../program/parts.ts';
import { runScript } from '../program/scripts.ts';
import type { unseated } from '../syscall/affinity.ts';
import { findTracerObstacle } from '../syscall/availability.ts';
import type { Subject } from './exec-subject.ts';
import type { LineSpec } from './line-subject.ts';
import type { Stepping, TracedLock } from './stepping.ts';
import type { TreeDriver } from './tree-driver.ts';

export type TracedSpec = { exec: ExecSpec } | { lines: LineSpec };

interface Tools {
  subject: Subject;
  TreeDriver: typeof TreeDriver;
  unseated: typeof unseated;
}

/** Or why the tracer cannot be had. */
async function prepare(spec: TracedSpec): Promise<Tools | string> {
  const obstacle = await findTracerObstacle();
  if (obstacle) return obstacle;
  try {
    const subject =
      'exec' in spec
        ? (await import('./exec-subject.ts')).prepareExec(spec.exec)
        : (await import('./line-subject.ts')).prepareLines(spec.lines);
    const { TreeDriver } = await import('./tree-driver.ts');
    const { unseated } = await import('../syscall/affinity.ts');
    return { subject, TreeDriver, unseated };
  } catch (error) {
    if (codeOf(error) === 'ELOCKUNSUPPORTED') return messageOf(error);
    throw error;
  }
}

export async function createTracedLock(spec: TracedSpec, name: string): Promise<TracedLock> {
  const tools = await prepare(spec);
  let stepping: Stepping;
  let driver: TreeDriver | undefined;
  const onAllCores = <T>(action: () => T): T => (typeof tools === 'string' ? action() : tools.unseated(action));
  const take = async (context: Context): Promise<Hold | null> => {
    if (typeof tools === 'string') throw unsupported(tools);
    driver ??= new tools.TreeDriver(stepping, context.dir);
    try {
      return tools.subject(driver, stepping, context);
    } catch (error) {
      // One that has answered with an error may only have given up, and be asked again.
      if (!(error as { isReported?: boolean }).isReported) driver.tree.kill();
      throw error;
    }
  };

  return {
    name,
    expires: ('exec' in spec ? spec.exec : spec.lines).expires,
    isProgram: true,
    ...('lines' in spec && spec.lines.waits ? { runOnce: take } : { tryAcquire: take }),

    beginSchedule(given: Stepping): void {
      stepping = given;
      driver = undefined;
    },
    fireTimers: (holds: boolean): void => driver?.fireIdleTimers(holds),
    fireLongTimers: (overdue: boolean): void => driver?.fireLongTimers(overdue),
    mayActLater: (): boolean => driver?.mayActLater ?? false,
    isGone: (): boolean => driver?.tree.isEmpty ?? true,
    killAll: (): void => driver?.tree.kill(),
    runScript:
      'exec' in spec
        ? (order: ScriptOrder, dir: string): ScriptResult => onAllCores(() => runScript(spec.exec, order, dir))
        : undefined,
  };
}
