// What a trial stands on. Experiments see it only through the verbs of a Trial; the explorer uses it directly.
import { randomUUID } from 'node:crypto';
import { ContenderSet } from './contender-set.ts';
import { Recorder } from './recorder.ts';
import type { Resources } from './resources.ts';
import type { Setting } from './setting.ts';
import { Waits } from './waits.ts';

export interface TrialContext {
  setting: Setting;
  resources: Resources;
  /** Names the trial's directory on the site. */
  dir: string;
  /** Something may have been made beside it. */
  hasAside?: boolean;
  /** Its script runs --setup and --invariant where it wants them, so the trial's end does not. */
  runsOwnScripts?: boolean;
  recorder: Recorder;
  waits: Waits;
  contenders: ContenderSet;
  /** Run when the script ends, however it ends, before the contenders leave. Last in, first out. */
  cleanUps: (() => void | Promise<void>)[];
}

export function createTrialContext(setting: Setting, resources: Resources): TrialContext {
  const dir = randomUUID().slice(-12);
  const recorder = new Recorder(setting.site.clock);
  const waits = new Waits(setting, recorder);
  const contenders = new ContenderSet(setting, resources, recorder, waits, dir);
  return { setting, resources, dir, recorder, waits, contenders, cleanUps: [] };
}
