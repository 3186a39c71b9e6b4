// What a trial stands on: its contenders, its history, and waiting that always ends.
import { randomUUID } from 'node:crypto';
import type { HostIdentity } from '../../locks/support/contract.ts';
import type { RunnerReport } from '../history/events.ts';
import type { Host } from '../hosts/host.ts';
import { now } from '../support/clock.ts';
import { formatDuration } from '../support/duration.ts';
import { settlesWithin } from '../support/waiting.ts';
import type { Barrier } from './barrier.ts';
import { Contender } from './contender.ts';
import type { Setting } from './plan.ts';
import type { Pool } from './pool.ts';
import { Recorder } from './recorder.ts';
import { termsOf } from './terms.ts';
import type { Worker } from './worker.ts';

/** Thrown through an experiment's script once its history already says why it cannot go on. */
export class TrialOver extends Error {}

/** What the trials on one site share. */
export interface Rig {
  pool: Pool;
  barrier: Barrier;
  /** Ends the trials under way. */
  signal: AbortSignal;
}

export interface StartOptions {
  /** By default contenders are dealt over the site's hosts in turn. */
  host?: Host;
  /** A process that has been in no earlier trial. */
  fresh?: boolean;
  /** What it sees as `context.host`, in place of its host's own. */
  identity?: HostIdentity;
  /** A program and arguments to run the worker under. */
  wrapper?: string[];
  /** In place of the run's watch interval. */
  watchMs?: number;
  /** Laid over its `context.options`. */
  options?: Record<string, string>;
}

/** A runner that was away this long cannot say what it measured. */
const STALL_MS = 3000;
/** Long, since a whole crowd may be loading a client library at once. */
const CONNECT_MS = 60_000;

export class Stage {
  readonly setting: Setting;
  readonly contenders: Contender[] = [];
  readonly recorder: Recorder;
  /** Names the trial's directory on the site. */
  readonly dir = randomUUID().slice(-12);
  /** Run when the script ends, however it ends, before the contenders leave. Last in, first out. */
  readonly undo: (() => void | Promise<void>)[] = [];
  protected readonly rig: Rig;

  constructor(setting: Setting, rig: Rig) {
    this.setting = setting;
    this.rig = rig;
    this.recorder = new Recorder(setting.site.clock);
  }

  record(report: RunnerReport): void {
    const target = report.type === 'fault' || report.type === 'release-ordered' ? report.who : undefined;
    this.recorder.record(report, this.contenders[target ?? -1]?.host);
  }

  /** Ends the trial with a verdict that is neither a pass nor an accusation. */
  giveUp(verdict: 'inconclusive' | 'unsupported', message: string): never {
    this.record({ type: verdict, message });
    throw new TrialOver();
  }

  /** Adds contenders, which do nothing until told. Under --cold their processes may still be starting. */
  async start(count: number, options: StartOptions = {}): Promise<Contender[]> {
    const { hosts } = this.setting.site;
    const { pool } = this.rig;
    const wishes = Array.from({ length: count }, (_, n) => ({
      ...options,
      host: options.host ?? (hosts[(this.contenders.length + n) % hosts.length] as Host),
    }));
    if (this.setting.cold) return wishes.map((wish) => this.seatWhenLoaded(pool.launch(wish), options));

    const taken = await Promise.allSettled(wishes.map((wish) => pool.take(wish, this.setting.lock)));
    const seated = taken.flatMap((result) => (result.status === 'fulfilled' ? [this.seat(result.value)] : []));
    for (const contender of seated) this.join(contender, options);
    for (const result of taken) if (result.status === 'rejected') throw result.reason;
    if (this.setting.lock.info.connects) {
      await Promise.all(seated.map((contender) => this.connect(contender)));
      this.checkSpoiled();
    }
    return seated;
  }

  async startOne(options: StartOptions = {}): Promise<Contender> {
    const contender = (await this.start(1, options))[0] as Contender;
    await contender.starting;
    return contender;
  }

  /** Sends each contender a request and waits for all answers. One that gives none in time has hung, and is killed. */
  async ask<T>(
    contenders: readonly Contender[],
    doing: string,
    request: (contender: Contender) => Promise<T>,
    extraMs = 0,
  ): Promise<(T | undefined)[]> {
    const answers: (T | undefined)[] = [];
    const silent = new Set(contenders);
    const all = Promise.all(
      contenders.map(async (contender, index) => {
        if (contender.starting) await contender.starting;
        answers[index] = await request(contender);
        silent.delete(contender);
      }),
    );
    all.catch(() => {});
    if (this.setting.cold) await Promise.allSettled(contenders.map((contender) => contender.starting));
    const patienceMs = this.setting.timing.hangMs + extraMs;
    if (await settlesWithin(all, patienceMs)) await all;
    else {
      const message = `the lock hung: ${doing} did not return within ${formatDuration(patienceMs)}`;
      if (await this.setting.site.isOverloaded?.()) {
        this.record({ type: 'inconclusive', message: `the machine was too busy to tell whether ${doing} hung` });
      } else if (silent.size === 0) await all;
      else for (const { who } of silent) this.record({ type: 'hung', who, message });
      await Promise.all([...silent].map((contender) => contender.discard()));
    }
    return answers;
  }

  /** Waits until `condition` holds, checking after every event, for at most `ms`. Says whether it held. */
  async until(condition: () => boolean, ms: number): Promise<boolean> {
    const due = now() + ms;
    const isOver = (): boolean => this.recorder.spoiled || condition();
    if (!isOver()) {
      await new Promise<void>((resolve) => {
        const finish = (): void => {
          clearTimeout(timer);
          unwatch();
          resolve();
        };
        const timer = setTimeout(finish, ms);
        const unwatch = this.recorder.watch(() => isOver() && finish());
      });
    }
    const lateMs = now() - due;
    if (lateMs > STALL_MS) this.giveUp('inconclusive', `the machine stalled for ${formatDuration(lateMs)}`);
    this.checkSpoiled();
    return condition();
  }

  async sleep(ms: number): Promise<void> {
    await this.until(() => false, ms);
  }

  checkSpoiled(): void {
    if (this.recorder.spoiled) throw new TrialOver();
  }

  private seat(worker: Worker): Contender {
    const contender = new Contender(this.contenders.length, worker, this.recorder);
    this.contenders.push(contender);
    this.record({ type: 'joined', who: contender.who, host: worker.host.name });
    return contender;
  }

  private seatWhenLoaded(worker: Worker, options: StartOptions): Contender {
    const contender = this.seat(worker);
    contender.starting = this.rig.pool.load(worker, this.setting.lock).then(async () => {
      this.join(contender, options);
      if (this.setting.lock.info.connects) await this.connect(contender);
      contender.starting = undefined;
    });
    contender.starting.catch(() => {});
    return contender;
  }

  private async connect(contender: Contender): Promise<void> {
    if (await settlesWithin(contender.call('connect', {}), CONNECT_MS)) return;
    const message = `the lock hung: connect did not return within ${formatDuration(CONNECT_MS)}`;
    this.record({ type: 'hung', who: contender.who, message });
    await contender.discard();
  }

  private join(contender: Contender, options: StartOptions): void {
    const { host, who, worker } = contender;
    contender.reusable = !this.setting.cold && !options.wrapper;
    worker.join(termsOf(this.setting, host, options), host.dirPath(this.dir), `c${who}-${this.dir}`);
  }
}
