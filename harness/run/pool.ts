// Keeps workers warm between trials, with spares ready for those that get killed.
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import type { Host, Site } from '../hosts/host.ts';
import { HarnessError, messageOf } from '../support/errors.ts';
import { explainLimit } from '../support/limit-errors.ts';
import { settlesWithin } from '../support/waiting.ts';
import type { LockInfo } from '../worker/protocol.ts';
import { canShareWorkers, type LockUnderTest, loadsOnlyOurCode } from './lock-under-test.ts';
import { Worker } from './worker.ts';

/** The lock's module threw, exited or hung while it was being loaded. */
export class LoadFailed extends Error {}

/** Loads a module into a worker, which is killed if that fails. */
export async function loadModule(
  worker: Worker,
  module: string,
  patienceMs: number,
  isOurs?: boolean,
): Promise<LockInfo> {
  try {
    const loading = worker.call('load', { module: worker.host.modulePath(module), isOurs });
    if (!(await settlesWithin(loading, patienceMs))) throw new Error(`loading it took over ${patienceMs / 1000} s`);
    const info = await loading;
    if (!info)
      throw new Error(`it ended the process while loading${worker.exit?.stderr ? `: ${worker.exit.stderr}` : ''}`);
    worker.modules.add(module);
    return info;
  } catch (error) {
    await worker.kill();
    const limit = explainLimit(error);
    throw worker.launchError ?? (limit ? new HarnessError(limit) : new LoadFailed(messageOf(error)));
  }
}

export interface Wish {
  host: Host;
  /** One that has been in no trial, so that its calls do not depend on what a library has cached. */
  fresh?: boolean;
  wrapper?: string[];
}

export interface PoolOptions {
  /** Its workers take over the lock's clocks, timers and draws before they load it. */
  controls?: boolean;
  /** Workers are handed out in the order of their pids, used or not. */
  oldestFirst?: boolean;
  /** Their pids are large enough to be known in a file's name, unless the lock is a program with pids of its own. */
  distinctPids?: boolean;
  /** Workers that were started beyond the size asked for stay, as far as the site has room. */
  keepsSurplus?: boolean;
}

export class Pool {
  private readonly site: Site;
  private readonly options: PoolOptions;
  private readonly alive = new Set<Worker>();
  private readonly unstarted = new Set<Wish>();
  private readonly chores = new Set<Promise<void>>();
  private readonly turns: (() => void)[] = [];
  private idle: Worker[] = [];
  private lock: LockUnderTest | undefined;
  private starting = 0;
  private sizePerHost = 0;
  private closed = false;

  constructor(site: Site, options: PoolOptions = {}) {
    this.site = site;
    this.options = options;
  }

  /** Readies `count` workers for `lock`. */
  async prepare(lock: LockUnderTest, count: number): Promise<void> {
    await this.settle();
    if (!this.lock || !canShareWorkers(lock, this.lock)) await this.empty();
    this.lock = lock;
    this.idle = this.idle.filter((worker) => !worker.exit);
    await pMap(this.idle, (worker) => this.load(worker).catch(() => {}), { concurrency: 4 * this.site.pace.cores });
    this.sizePerHost = Math.ceil(count / this.site.hosts.length);
    for (const host of this.site.hosts) while (this.countOn(host) < this.sizePerHost) this.addSpare(host);
    await this.settle();
  }

  /** Waits until no worker is starting or being retired. */
  async settle(): Promise<void> {
    await Promise.all(this.chores);
  }

  /** Kills the idle workers, to make room for another pool's. */
  async empty(): Promise<void> {
    await this.settle();
    await Promise.all(this.idle.splice(0).map((worker) => worker.kill()));
  }

  /** A warm worker that fits, if one is ready now. Warm ones soon have every module, but a fresh one has only its first. */
  private takeIdle({ host, fresh, wrapper }: Wish, { module }: LockUnderTest): Worker | undefined {
    if (wrapper) return undefined;
    if (this.options.oldestFirst) this.idle.sort((a, b) => Number(a.pid) - Number(b.pid));
    const fits = (worker: Worker): boolean => worker.host === host && !worker.exit;
    const fitsWell = (worker: Worker): boolean => fits(worker) && worker.used === !fresh;
    let index = fresh ? this.idle.findIndex((worker) => fitsWell(worker) && worker.modules.has(module)) : -1;
    if (index < 0) index = this.idle.findIndex(fitsWell);
    if (!fresh && (index < 0 || this.options.oldestFirst)) index = this.idle.findIndex(fits);
    return index < 0 ? undefined : this.idle.splice(index, 1)[0];
  }

  /** `lock` is the one that the pool was prepared for, or one that shares workers with it. */
  take(wish: Wish, lock: LockUnderTest): Promise<Worker> {
    const idle = this.takeIdle(wish, lock);
    return idle
      ? this.load(idle, lock)
      : this.inTurn(wish.host, () => this.load(this.takeIdle(wish, lock) ?? this.launch(wish), lock));
  }

  /** All or none: if one cannot be had, the others are put back. */
  async takeAll(wishes: readonly Wish[], lock: LockUnderTest): Promise<Worker[]> {
    const taken = await Promise.allSettled(wishes.map((wish) => this.take(wish, lock)));
    const workers: Worker[] = [];
    for (const result of taken) if (result.status === 'fulfilled') workers.push(result.value);
    if (workers.length === wishes.length) return workers;
    for (const [index, result] of taken.entries()) {
      if (result.status !== 'fulfilled') continue;
      if (wishes[index]?.wrapper) this.retire(result.value);
      else this.putBack(result.value);
    }
    throw taken.find((result) => result.status === 'rejected')?.reason;
  }

  /** Starts a worker at once, however many others are starting. It is ready after `load`. */
  launch({ host, wrapper }: Wish): Worker {
    if (this.closed) throw new HarnessError('the run has stopped');
    const worker = new Worker(host, { wrapper, isTuned: this.lock && loadsOnlyOurCode(this.lock) });
    if (this.options.controls)
      worker.takeControl(this.lock?.isTraced ? 'traced' : this.lock?.known.staysInSight ? 'ours' : 'foreign');
    this.alive.add(worker);
    void worker.exited.then(() => this.alive.delete(worker));
    return worker;
  }

  async load(worker: Worker, lock: LockUnderTest | undefined = this.lock): Promise<Worker> {
    const module = lock?.module ?? '';
    // Under --cold everything loads at once, so patience grows with the crowd.
    const patienceMs = this.site.pace.hangMs * (3 + this.alive.size / 20);
    if (!worker.modules.has(module)) await loadModule(worker, module, Math.round(patienceMs), lock?.known.staysInSight);
    return worker;
  }

  /** Takes back a worker that was shown clean. Beyond the size asked for it goes, to leave room for fresh spares. */
  giveBack(worker: Worker): void {
    worker.used = true;
    this.putBack(worker);
  }

  /** The same, for one that was taken and not used. */
  putBack(worker: Worker): void {
    const { pace, hosts } = this.site;
    const most = Math.max(this.sizePerHost, this.options.keepsSurplus ? pace.workers / hosts.length : 0);
    if (this.alive.size > most && this.countOn(worker.host) > most) this.retire(worker);
    else this.idle.push(worker);
  }

  /** Makes up for a worker that a trial of `lock` used up. */
  replace({ host }: Worker, lock?: LockUnderTest): void {
    if (this.countOn(host) < this.sizePerHost) this.addSpare(host, lock);
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.chores, ...[...this.alive].map((worker) => worker.kill())]);
  }

  private countOn(host: Host): number {
    let count = 0;
    for (const group of [this.alive, this.unstarted]) for (const member of group) count += Number(member.host === host);
    return count;
  }

  private retire(worker: Worker): void {
    this.alive.delete(worker);
    this.inBackground(worker.kill());
  }

  /** If the worker does not start, the trial that needs one will find out why. */
  private addSpare(host: Host, lock?: LockUnderTest): void {
    const wish = { host };
    this.unstarted.add(wish);
    const start = async (): Promise<void> => {
      this.unstarted.delete(wish);
      this.idle.push(await this.load(this.launch(wish), lock));
    };
    // A launch blocks the runner for milliseconds, so the next trial's first orders go out before it.
    this.inBackground(sleep(1).then(() => this.inTurn(host, start)));
  }

  private inBackground(work: Promise<void>): void {
    const chore: Promise<void> = work.catch(() => {}).then(() => void this.chores.delete(chore));
    this.chores.add(chore);
  }

  /** Two starts for each core keep it busy. More would only stall the trials that are running. */
  private async inTurn<T>(host: Host, start: () => Promise<T>): Promise<T> {
    if (this.starting >= this.site.pace.cores * 2) await new Promise<void>((go) => this.turns.push(go));
    else this.starting++;
    try {
      if (this.options.distinctPids && !this.lock?.isTraced) await host.passSmallPids?.();
      return await start();
    } finally {
      const next = this.turns.shift();
      if (next) next();
      else this.starting--;
    }
  }
}
