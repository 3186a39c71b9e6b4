// An `exec:` command under the tracer.
import { closeSync, openSync } from 'node:fs';
import type { Context, Hold } from '../../../locks/support/contract.ts';
import { HELD_TWICE } from '../program/exec-attempt.ts';
import { makeHoldFolder, writeHoldScript } from '../program/hold-script.ts';
import type { ExecSpec } from '../program/parts.ts';
import { expand } from '../program/placeholders.ts';
import { TRAPS } from '../syscall/held-tree.ts';
import { TRACED_HOLD_SCRIPT } from '../syscall/hold-mark.ts';
import { Launcher } from '../syscall/launcher.ts';
import type { Stepping } from './stepping.ts';
import type { TreeDriver } from './tree-driver.ts';

export type Subject = (driver: TreeDriver, stepping: Stepping, context: Context) => Hold | null;

export function prepareExec(spec: ExecSpec): Subject {
  const hold = writeHoldScript(makeHoldFolder(spec.scratch), TRACED_HOLD_SCRIPT);
  const nothing = openSync('/dev/null', 'r+');
  const launcher = new Launcher(TRAPS, spec.command.cwd, [nothing, nothing, nothing]);
  closeSync(nothing);

  return (driver, { report }, context) => {
    const { tree } = driver;
    let stage: 'trying' | 'holding' | 'past' = 'trying';
    let hasEnded = false;
    driver.onRest = (): void => {
      if (tree.holders.size > (stage === 'past' ? 0 : 1)) throw new Error(HELD_TWICE);
      if (stage === 'holding' && tree.holders.size === 0) {
        stage = 'past';
        context.lost();
      }
      if (hasEnded || !tree.ending || (spec.awaitsTree && (driver.hasWorkLeft || tree.holders.size > 0))) return;
      hasEnded = true;
      report({ type: 'ended', ...tree.ending, wins: (spec.hasNoHold && tree.ending.code === 0) || undefined });
    };
    report({ type: 'launched' });
    tree.start(launcher, expand(spec.command, { dir: context.dir, hold }));
    driver.drive(() => hasEnded || tree.holders.size > 0, true);
    stage = tree.holders.size > 0 ? 'holding' : 'past';
    const release = (): void => {
      stage = 'past';
      tree.endHold();
      driver.drive(() => hasEnded);
    };
    return stage === 'holding' ? { release } : null;
  };
}
