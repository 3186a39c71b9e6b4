// The trials of one cell of the grid, one by one, on whichever copy of its site has room.
import { loadavg } from 'node:os';
import { eventsOf, type History, type RunnerReport } from '../history/events.ts';
import type { Site } from '../hosts/host.ts';
import { judge } from '../judge/judge.ts';
import { now } from '../support/clock.ts';
import { round } from '../support/numbers.ts';
import { type Play, seekCause } from './cause.ts';
import type { Contender } from './contender.ts';
import type { Survey, Variant } from './experiment.ts';
import { expectTrialMs } from './forecast.ts';
import { findOutOfReach, mayHaveThreshold } from './lock-under-test.ts';
import { type Cell, planTrial } from './plan.ts';
import { ReleasedTrial } from './released-trial.ts';
import type { Resources } from './resources.ts';
import { runTrial } from './run-trial.ts';
import type { Setting } from './setting.ts';

/** Each hang costs seconds, so a cell whose first trials all hang is not run to its end. */
const HANGS_BEFORE_SKIPPING = 2;
const FORCED_GOES = 10;
const NO_HOLDER = 'it needs a holder, and the command does not run {hold}';

export class CellRunner {
  readonly cell: Cell;
  /** Why none of its trials can run, if so. */
  unsupported: string | undefined;
  /** How long its last trial took, or at first a guess. */
  lastMs: number;

  private isInapplicable: boolean | undefined;
  private variants: Variant[] | undefined;
  private finished = 0;
  private hung = 0;
  private hasRaced = false;
  /** A waiter that seems kept out may be let in later. The first race looks for that, and if it finds it, all do. */
  private needsLongHold: boolean;
  private lacksCause: boolean;

  constructor(cell: Cell) {
    this.cell = cell;
    this.lastMs = expectTrialMs(cell);
    this.lacksCause = cell.seeksCause === true && !cell.lock.external;
    this.needsLongHold =
      cell.lock.info.blocking && mayHaveThreshold(cell.lock) && cell.experiment.measures === 'exclusion';
  }

  /** Known once it has been surveyed. Trials take them in turn. */
  get cases(): number {
    return this.variants?.length ?? 1;
  }

  /** Why the experiment has no bearing on this lock here, if that can be told with no trial. */
  findInapplicable(site: Site): string | undefined {
    const { lock, experiment } = this.cell;
    const lacksHolder = lock.exec?.hasNoHold && !experiment.needsNoHolder ? NO_HOLDER : undefined;
    return lock.unsupported ? undefined : (lacksHolder ?? experiment.inapplicable?.(this.settingOn(site)));
  }

  async checkSupport(site: Site): Promise<void> {
    const { lock, experiment } = this.cell;
    const noBearing = this.findInapplicable(site);
    this.isInapplicable = noBearing !== undefined || undefined;
    this.unsupported =
      lock.unsupported ??
      noBearing ??
      findOutOfReach(lock, site) ??
      (await experiment.unsupported?.(this.settingOn(site)));
  }

  /** Finds the experiment's cases, the first time. That may take a trial, so call it while no other runs. */
  async survey(site: Site, resources: Resources, warn: (message: string) => void): Promise<void> {
    if (this.variants || this.unsupported) return;
    const { experiment, lock } = this.cell;
    const setting = this.settingOn(site);
    const header = planTrial(this.cell, site, 0, '');
    const survey: Survey = (script) =>
      runTrial(setting, resources, header, (context) => script(new ReleasedTrial(context, header.seed)));
    const variants = (await experiment.variants?.(setting, survey)) ?? [];
    this.variants = variants.length > 0 ? variants : [{ name: '' }];
    if (lock.external && site.pace.takesTurns) {
      warn(
        `${lock.info.name} is another program, and on the one core of ${site.facts.fs} it cannot be made to give way between its calls. Its attempts overlap only where a call waits, so race it on a local disk with several cores too.`,
      );
    }
  }

  async run(trial: number, site: Site, resources: Resources): Promise<History> {
    const { variants = [{ name: '' }] } = this;
    const variant = variants[(trial - 1) % variants.length] as Variant;
    const header = planTrial(this.cell, site, trial, variant.name);
    if (variants.length > 1) header.cases = new Set(variants.map(({ name }) => name)).size;
    const { crashPoint, explains, simulates } = variant;
    Object.assign(header, { crashPoint, explains, simulates });
    header.startedAt = new Date().toISOString();
    // Windows keeps no such figure, and Node gives 0 there.
    header.load = process.platform === 'win32' ? undefined : round(loadavg()[0] ?? 0, 2);
    const excuse = this.findExcuse(variants.length);
    if (excuse) return { header, events: [{ t: 0, ...excuse }] };

    const start = now();
    const holdsOn = this.needsLongHold;
    const play: Play = async (changes, heading) => {
      let contenders: readonly Contender[] = [];
      const history = await runTrial(
        { ...this.settingOn(site), holdsOn, ...changes },
        resources,
        heading,
        (context) => {
          contenders = context.contenders.all;
          return this.cell.experiment.run(new ReleasedTrial(context, header.seed), variant);
        },
      );
      return [history, contenders];
    };
    let [history] = await play({}, header);
    for (let go = 0; this.lacksRace(history) && go < FORCED_GOES; go++)
      [history] = await play({ givesWay: true }, header);
    if (holdsOn && this.finished === 0) this.needsLongHold = judge(history).verdict === 'multi-leader';
    const lasting = eventsOf(history, 'unsupported').find(({ lasts }) => lasts);
    if (lasting && !this.unsupported)
      [this.unsupported, this.isInapplicable] = [lasting.message, lasting.isInapplicable];
    this.lastMs = header.durationMs = round(now() - start, 1);
    if (this.hung === this.finished++ && eventsOf(history, 'hung').length > 0) this.hung++;
    if (this.lacksCause && eventsOf(history, 'acquired').length > 1 && judge(history).verdict === 'multi-leader') {
      this.lacksCause = false;
      history.cause = await seekCause(history, play, resources.signal);
    }
    return history;
  }

  /** Whether the cell is about to end without one volley in which attempts overlapped. It would then show nothing. */
  private lacksRace(history: History): boolean {
    if (this.hasRaced || !this.cell.needsOverlap) return false;
    const { rivals, verdict } = judge(history);
    this.hasRaced = rivals !== 0 || verdict !== 'ok';
    return !this.hasRaced && history.header.trial === this.cell.trials && !this.cell.cold;
  }

  private findExcuse(cases: number): RunnerReport | undefined {
    const { unsupported, hung, finished } = this;
    if (unsupported) return { type: 'unsupported', message: unsupported, isInapplicable: this.isInapplicable };
    if (hung < Math.max(HANGS_BEFORE_SKIPPING, cases) || hung < finished) return undefined;
    return { type: 'failed', message: `not run: the lock hung in each of the first ${hung} trials` };
  }

  private settingOn(site: Site): Setting {
    return { ...this.cell, site };
  }
}
