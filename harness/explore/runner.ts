// Runs schedules on real processes, under the virtual clock, to teach the model the steps that it does not know.
import type { History, TrialHeader } from '../history/events.ts';
import { findFailures } from '../judge/errors.ts';
import type { Setting } from '../run/plan.ts';
import { runTrial } from '../run/run-trial.ts';
import type { Rig } from '../run/stage.ts';
import type { NextStep, Parting, SavedEntry } from '../worker/stepping/protocol.ts';
import { Conductor } from './conductor.ts';
import { type Model, stepOf, type Traits } from './model.ts';
import { type Remains, Schedule } from './schedule.ts';
import { DEAD_HOLDER, type Move, type State, trailOf } from './state.ts';

/** Far from the real clock, so that a file time that the lock set can be told from one that the kernel stamped. */
const VIRTUAL_LEAD_MS = 30 * 24 * 60 * 60_000;
/** Not on the second, which some libraries take as a sign of a coarse filesystem. */
const VIRTUAL_PHASE_MS = 123;

/** What workers and their trials are made from. */
export interface Lab {
  setting: Setting;
  rig: Rig;
  header: TrialHeader;
  signal: AbortSignal;
}

/** The search cannot go on, and says why. */
export class SearchOver extends Error {
  readonly verdict: 'unsupported' | 'error';

  constructor(verdict: 'unsupported' | 'error', message: string) {
    super(message);
    this.verdict = verdict;
  }
}

/** Given the state that a schedule has reached, the moves to make next. None ends it. */
export type Guide = (state: State) => readonly Move[];

const HIDDEN: Record<NonNullable<Parting['hidden']>, string> = {
  addon: 'the lock loads a native addon, whose calls cannot be seen; wrap each in context.step()',
  child: 'the lock starts other programs, whose calls cannot be seen; wrap each in context.step()',
  network: 'the lock talks to a server, whose state and clock are out of reach',
};

export class Runner {
  readonly lab: Lab;
  /** As seen so far. When they change, the model must be made anew. */
  readonly traits: Traits;
  schedules = 0;

  private readonly virtualStartMs = Math.floor((Date.now() + VIRTUAL_LEAD_MS) / 1000) * 1000 + VIRTUAL_PHASE_MS;
  private readonly remains = new WeakMap<Model, Remains>();
  private marksSteps = false;

  constructor(lab: Lab) {
    this.lab = lab;
    const { hosts, facts } = lab.setting.site;
    this.traits = { coarse: hosts.length > 1 || /nfs|cifs|smb|fuse|9p/.test(facts.fsType), fileTimes: false };
  }

  fits({ traits }: Model): boolean {
    return traits.coarse === this.traits.coarse && traits.fileTimes === this.traits.fileTimes;
  }

  private notice({ kind, name }: NextStep): void {
    this.marksSteps ||= kind === 'custom';
    this.traits.coarse ||= kind === 'custom' || name === 'symlink';
    this.traits.fileTimes ||= kind === 'fs' && name.endsWith('stat');
  }

  /** Brings real processes to `state`, has one take the step `first`, and goes on as `guide` says. */
  run(model: Model, state: State, first: Move, guide: Guide = () => []): Promise<State> {
    return this.play(model, async (schedule) => {
      const remains = this.remains.get(model);
      const trail: State[] = trailOf(state);
      const skipped = remains ? trail.indexOf(remains.state) + 1 : 0;
      if (remains && skipped > 0) schedule.startFrom(remains);
      await schedule.make([...trail.slice(skipped).map(({ move }) => move as Move), first]);
      // The dead holder's kill and pause are not counted, which only `state` knows.
      schedule.state = { ...schedule.state, crashes: state.crashes, pauses: state.pauses };
      while (!schedule.isSurprised) {
        const moves = guide(schedule.state);
        if (moves.length === 0) break;
        await schedule.make(moves);
      }
    });
  }

  /** Has one process take the free lock, and kills it. Returns the state after that, or else after its last step. */
  makeDeadHolder(model: Model, goesOn: (state: State) => boolean): Promise<State> {
    return this.play(model, async (schedule) => {
      const { conductor } = schedule;
      while (goesOn(schedule.state)) await schedule.make([{ type: 'step', who: DEAD_HOLDER }]);
      if (!stepOf(schedule.state, DEAD_HOLDER).holds) return;
      const player = await conductor.seat(DEAD_HOLDER, 0);
      const entries = await conductor.ask<SavedEntry[] | null>(player, { do: 'save' });
      await schedule.make([{ type: 'kill', who: DEAD_HOLDER }]);
      await schedule.kill([DEAD_HOLDER]);
      // What context.step did is not in the directory, and cannot be copied.
      if (entries && !this.marksSteps) this.remains.set(model, { state: schedule.state, entries, owner: player });
    });
  }

  private async play(model: Model, script: (schedule: Schedule) => Promise<void>): Promise<State> {
    const { setting, rig, header, signal } = this.lab;
    const options = { virtualStartMs: this.virtualStartMs, foreign: !setting.lock.known.staysInSight };
    let schedule: Schedule | undefined;
    let finished = false;
    const history: History = await runTrial(setting, rig, header, async (trial) => {
      schedule = new Schedule(model, new Conductor(trial, options), setting.site.hosts.length, (next) =>
        this.notice(next),
      );
      await script(schedule);
      finished = true;
    });
    signal.throwIfAborted();
    this.schedules++;
    const hidden = schedule?.conductor.hidden;
    if (hidden === 'network' || (hidden && !this.marksSteps)) throw new SearchOver('unsupported', HIDDEN[hidden]);
    const { unsupported, error } = findFailures(history);
    if (unsupported) throw new SearchOver('unsupported', unsupported);
    if (!finished || !schedule) throw new SearchOver('error', error ?? 'contact with a worker was lost');
    return schedule.state;
  }
}
