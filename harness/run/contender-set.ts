// A trial's contenders, from taking their workers to giving them back.
import type { Host } from '../hosts/host.ts';
import { formatDuration } from '../support/duration.ts';
import { settlesWithin } from '../support/waiting.ts';
import { Contender, type StartOptions } from './contender.ts';
import type { Pool } from './pool.ts';
import type { Recorder } from './recorder.ts';
import type { Resources } from './resources.ts';
import type { Setting } from './setting.ts';
import { termsOf } from './terms.ts';
import type { Waits } from './waits.ts';
import type { Worker } from './worker.ts';

/** Long, since a whole crowd may be loading a client library at once. */
export const CONNECT_MS = 60_000;

export class ContenderSet {
  /** By `who`. */
  readonly all: Contender[] = [];

  private readonly setting: Setting;
  private readonly pool: Pool;
  private readonly claimLane: Resources['claimLane'];
  private readonly recorder: Recorder;
  private readonly waits: Waits;
  private readonly dir: string;
  private filling: Promise<void> | undefined;

  constructor(setting: Setting, { pool, claimLane }: Resources, recorder: Recorder, waits: Waits, dir: string) {
    this.setting = setting;
    this.pool = pool;
    this.claimLane = claimLane;
    this.recorder = recorder;
    this.waits = waits;
    this.dir = dir;
  }

  /** Those whose workers are alive and still this trial's. */
  get living(): Contender[] {
    return this.all.filter((contender) => contender.alive && contender.worker.listener === contender);
  }

  /** Under --cold their processes may still be starting. */
  async start(count: number, options: StartOptions = {}): Promise<Contender[]> {
    const { site, lock, cold } = this.setting;
    if (this.all.length + count > 1) await this.claimLane?.();
    const wishes = Array.from({ length: count }, (_, n) => ({
      ...options,
      host: options.host ?? (site.hosts[(this.all.length + n) % site.hosts.length] as Host),
    }));
    if (cold) return wishes.map((wish) => this.addWhenLoaded(this.pool.launch(wish), options));

    const added = (await this.pool.takeAll(wishes, lock)).map((worker) => this.adopt(worker, options));
    if (lock.info.connects || lock.exec?.setup !== undefined) {
      await Promise.all(added.map((contender) => this.ready(contender)));
      this.waits.checkSpoiled();
    }
    return added;
  }

  async startOne(options: StartOptions = {}): Promise<Contender> {
    const contender = (await this.start(1, options))[0] as Contender;
    await contender.starting;
    return contender;
  }

  /** Makes a contender of a worker that has loaded the lock. */
  adopt(worker: Worker, options: StartOptions = {}): Contender {
    const contender = this.add(worker, options);
    this.join(contender);
    return contender;
  }

  /** What must come before a contender's first attempt: the folder is filled, once, and it connects. */
  private async ready(contender: Contender): Promise<void> {
    const { exec, info } = this.setting.lock;
    if (exec?.setup !== undefined) await (this.filling ??= this.fillFolder(contender));
    if (info.connects && !contender.options.connectsLater) await this.connect(contender);
  }

  /** For those that were started with `connectsLater`. */
  async connectAll(contenders: readonly Contender[]): Promise<void> {
    if (!this.setting.lock.info.connects) return;
    for (const { changes } of contenders) changes.push((newcomer) => this.connect(newcomer));
    await Promise.all(contenders.map((contender) => this.connect(contender)));
    this.waits.checkSpoiled();
  }

  private async fillFolder(contender: Contender): Promise<void> {
    const { trouble } = (await contender.tasks.runScript({ script: 'setup' })) ?? {};
    if (trouble) this.recorder.record({ type: 'failed', message: trouble });
  }

  async connect(contender: Contender, connecting: Promise<unknown> = contender.call('connect', {})): Promise<void> {
    if (await settlesWithin(connecting, CONNECT_MS)) return;
    const message = `the lock hung: connect did not return within ${formatDuration(CONNECT_MS)}`;
    this.recorder.record({ type: 'hung', who: contender.who, message });
    await contender.discard();
  }

  /** Call just before all who hold are told to let go. */
  recordReleaseOrders(): void {
    for (const { who, holds, host } of this.living)
      if (holds) this.recorder.record({ type: 'release-ordered', who }, host);
  }

  /** Has everyone release and leave, and gives back the workers that are shown clean. The rest are killed. */
  async leave(): Promise<void> {
    const { living } = this;
    this.recordReleaseOrders();
    const busy = living.filter(({ worker }) => !worker.clean);
    if (busy.length > 0) await this.waits.ask(busy, 'release', (contender) => contender.call('leave', {}));
    const spent: Promise<void>[] = [];
    for (const contender of living) {
      const { reusable, alive, worker } = contender;
      if (reusable && alive && worker.clean) {
        worker.listener = undefined;
        this.pool.giveBack(worker);
      } else spent.push(contender.discard());
    }
    await Promise.all(spent);
  }

  /** Kills whoever is left, and has the pool make up for them. */
  async close(): Promise<void> {
    for (const contender of this.all) {
      const { worker } = contender;
      if (worker.listener !== contender) continue;
      await contender.discard();
      worker.listener = undefined;
      if (worker.launchError) throw worker.launchError;
      if (!this.setting.cold) this.pool.replace(worker, this.setting.lock);
    }
  }

  /** It has a lane of its own in the history, but no process: only `first`'s tasks drive it. */
  addSecond(first: Contender): Contender {
    first.second = this.enter(first.worker, {});
    return first.second;
  }

  private add(worker: Worker, options: StartOptions): Contender {
    const contender = this.enter(worker, options);
    worker.listener = contender;
    return contender;
  }

  private enter(worker: Worker, options: StartOptions): Contender {
    const who = this.all.length;
    const contender = new Contender(who, options.id ?? `c${who}-${this.dir}`, worker, this.recorder, options);
    this.all.push(contender);
    this.recorder.record({ type: 'joined', who, host: worker.host.name });
    return contender;
  }

  private addWhenLoaded(worker: Worker, options: StartOptions): Contender {
    const contender = this.add(worker, options);
    contender.starting = this.pool.load(worker, this.setting.lock).then(async () => {
      this.join(contender);
      await this.ready(contender);
      contender.starting = undefined;
    });
    contender.starting.catch(() => {});
    return contender;
  }

  private join(contender: Contender): void {
    const { host, id, worker, options } = contender;
    contender.reusable = !this.setting.cold && !options.wrapper;
    worker.join(termsOf(this.setting, host, options), options.dir ?? host.dirPath(this.dir), id);
    if (this.setting.tracesCalls) worker.tell('trace', { inDetail: this.setting.tracesCalls === 'in detail' });
  }
}
