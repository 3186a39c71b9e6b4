// The members that a Trial had in version 0.1.0, for users' experiments that reached for them.
import type { CallRecord, RunnerReport } from '../history/events.ts';
import type { Contender } from './contender.ts';
import type { Experiment as OwnExperiment, Variant } from './experiment.ts';
import { stopAfter } from './stop-after.ts';
import { Trial } from './trial.ts';
import type { TrialContext } from './trial-context.ts';

export class ReleasedTrial extends Trial {
  /** @deprecated Use `events`. */
  readonly recorder: TrialContext['recorder'];
  /** @deprecated Use `defer`. */
  readonly undo: TrialContext['cleanUps'];
  /** @deprecated */
  readonly dir: string;
  /** @deprecated Every verb checks. */
  readonly checkSpoiled: () => void;

  constructor(context: TrialContext, seed: number) {
    super(context, seed);
    this.recorder = context.recorder;
    this.undo = context.cleanUps;
    this.dir = context.dir;
    this.checkSpoiled = (): void => context.waits.checkSpoiled();
  }

  /** @deprecated Use `fault` and `outage`, which cannot leave out an event. */
  record(report: RunnerReport): void {
    const target = report.type === 'fault' || report.type === 'release-ordered' ? report.who : undefined;
    this.recorder.record(report, this.contenders[target ?? -1]?.host);
  }

  /** @deprecated Use `hold`. */
  async holdAfter(
    contender: Contender,
    call: Pick<CallRecord, 'phase' | 'index'>,
    action: () => Promise<unknown>,
  ): Promise<CallRecord> {
    return stopAfter(this, contender, this.hold(contender), call, action);
  }
}

/** As users write one: its scripts may use those members. */
export interface Experiment<Case extends Variant = Variant> extends Omit<OwnExperiment<Case>, 'run'> {
  run(trial: ReleasedTrial, variant: Case): Promise<void>;
}
