// One run of a schedule, or one replay, on workers.
import type { Sighting } from '../../calls/sightings.ts';
import { eventsOf } from '../../history/events.ts';
import type { Site } from '../../hosts/host.ts';
import { askInvariant } from '../../run/invariant.ts';
import { NodeContender, type SharedClock } from '../../run/node-contender.ts';
import type { Wish } from '../../run/pool.ts';
import { TracedContender } from '../../run/traced-contender.ts';
import type { TrialContext } from '../../run/trial-context.ts';
import type { Worker } from '../../run/worker.ts';
import { formatDuration } from '../../support/duration.ts';
import type { ClockStart, LoopOptions, SavedEntry, Seat } from '../../worker/node/stepping/protocol.ts';
import type { ScriptResult } from '../../worker/program/parts.ts';
import type { Owner } from '../model/footprint.ts';
import { sayStop } from '../trace-table.ts';
import type { Variation } from '../variations.ts';
import type { Execution } from './executor.ts';

const WATCH_MS = 250;

/** Somebody who may start. Pids rise with ranks, and so do ids unless a variation says otherwise. */
export interface Role {
  who: number;
  host: number;
  rank: number;
  most?: LoopOptions['most'];
  longTimersAfter?: number;
}

export interface NodeExecutionOptions {
  roles: readonly Role[];
  variations?: readonly Variation[];
  /** Without it clocks are real. */
  virtual?: { start: ClockStart; fileTimes: boolean };
  /** Calls are described, and all that happens is fit for the judge. */
  isReplay?: boolean;
  quiet?: readonly string[];
  seat?: Seat;
  /** A copy of what --setup makes. */
  filling?: SavedEntry[];
  /** Only processes that have been in no trial. */
  fresh?: boolean;
  isUnranked?: boolean;
  onSighting?(sighting: Sighting): void;
}

interface Member {
  held: NodeContender;
  /** Resolves when its loop has ended. */
  ended: Promise<unknown>;
  /** The stop at which the watchdog last found it, and how long it has been busy since. */
  waited?: { at: unknown; ms: number };
}

function idOf(rank: number, dir: string, falls: boolean): string {
  if (falls) return `c${99 - rank}-${dir}`;
  return rank === 0 ? `b0-${dir}` : `c${(rank - 1).toString(36)}-${dir}`;
}

function isAsLong(a: number | undefined, b: number | undefined): boolean {
  return String(a).length === String(b).length;
}

/** What one contender has done may be hidden from another by a cache. */
export function hasCaches({ hosts, facts }: Site): boolean {
  return hosts.length > 1 || /nfs|cifs|smb|fuse|9p/.test(facts.fsType);
}

export class NodeExecution implements Execution<SavedEntry[]> {
  readonly owners: Owner[] = [];

  private readonly context: TrialContext;
  private readonly options: NodeExecutionOptions;
  private readonly clock: SharedClock | undefined;
  private readonly reserved = new Map<number, Worker>();
  private readonly members = new Map<number, Member>();
  private readonly watchdog: NodeJS.Timeout;

  private constructor(context: TrialContext, options: NodeExecutionOptions) {
    this.context = context;
    this.options = options;
    this.clock = options.virtual && { epochs: [{ atMs: 0 }], marksFiles: options.virtual.fileTimes };
    // One timer for the trial: one for each step would cost as much as the step.
    this.watchdog = setInterval(() => this.checkPatience(), WATCH_MS).unref();
    context.runsOwnScripts = true;
    context.cleanUps.push(() => this.finish());
  }

  static async open(context: TrialContext, options: NodeExecutionOptions): Promise<NodeExecution> {
    const execution = new NodeExecution(context, options);
    await execution.reserve();
    return execution;
  }

  async contender(who: number): Promise<NodeContender> {
    return this.members.get(who)?.held ?? this.start(who);
  }

  comesAfter({ pid }: Owner): boolean {
    const { lock, site } = this.context.setting;
    // A program's pids are not its worker's, and those of several hosts have no order.
    if (lock.isTraced || site.hosts.length > 1) return true;
    return [...this.reserved.values()].every((worker) => Number(worker.pid) > Number(pid) && isAsLong(worker.pid, pid));
  }

  async save(who: number): Promise<SavedEntry[] | undefined> {
    // The invariant is told how many runs were killed, and counts those that it has seen.
    if (
      this.context.setting.lock.exec?.invariant !== undefined &&
      eventsOf(this.context.recorder, 'launched').length > 0
    )
      return undefined;
    return (await (await this.contender(who)).runErrand<SavedEntry[] | null>({ do: 'save' })) ?? undefined;
  }

  async restore(who: number, entries: SavedEntry[]): Promise<void> {
    (await this.contender(who)).leadWith({ do: 'restore', entries });
  }

  async fill(who: number): Promise<void> {
    const { setting, recorder, waits } = this.context;
    if (setting.lock.exec?.setup === undefined) return;
    if (this.options.filling) return this.restore(who, this.options.filling);
    const { trouble } = await (await this.contender(who)).runErrand<ScriptResult>({
      do: 'script',
      order: { script: 'setup' },
    });
    if (trouble) recorder.record({ type: 'failed', message: trouble });
    waits.checkSpoiled();
  }

  async inspect(who: number): Promise<boolean> {
    const held = await this.contender(who);
    return askInvariant(this.context, (order) => held.runErrand({ do: 'script', order }));
  }

  /** Kills all at once, so that the history ends where the schedule does. */
  async discardAll(): Promise<void> {
    await Promise.all([...this.members.values()].map(({ held }) => held.contender.discard()));
  }

  private has(variation: Variation): boolean {
    return this.options.variations?.includes(variation) === true;
  }

  /** All are taken before any starts, since only then can they be put in the order of their pids. */
  private async reserve(): Promise<void> {
    const { roles } = this.options;
    const { hosts } = this.context.setting.site;
    const fresh = this.options.fresh || this.has('first-use');
    for (const [index, host] of hosts.entries()) {
      const here = roles.filter((role) => role.host % hosts.length === index).sort((a, b) => a.rank - b.rank);
      const workers = await this.takeAlike(here.map(() => ({ host, fresh })));
      for (const [place, worker] of workers.sort((a, b) => Number(a.pid) - Number(b.pid)).entries()) {
        this.reserved.set((here[place] as Role).who, worker);
      }
    }
  }

  /** Where pids have gained a digit or wrapped round, their order as text is another, so the older workers go. */
  private async takeAlike(wishes: readonly Wish[]): Promise<Worker[]> {
    const { setting, resources } = this.context;
    for (;;) {
      const workers = await resources.pool.takeAll(wishes, setting.lock);
      const newest = workers.toSorted((a, b) => b.serial - a.serial)[0];
      const odd = setting.lock.isTraced ? [] : workers.filter(({ pid }) => !isAsLong(pid, newest?.pid));
      if (odd.length === 0) return workers;
      for (const worker of workers) if (!odd.includes(worker)) resources.pool.putBack(worker);
      await Promise.all(odd.map((worker) => worker.kill()));
    }
  }

  private async start(who: number): Promise<NodeContender> {
    const { context, options } = this;
    const { virtual, quiet, seat, isReplay = false, isUnranked = false } = options;
    const { rank, most, longTimersAfter } = options.roles.find((role) => role.who === who) as Role;
    const worker = this.reserved.get(who) as Worker;
    this.reserved.delete(who);
    const contender = context.contenders.adopt(worker, { id: idOf(rank, context.dir, this.has('falling-ids')) });
    contender.reusable = !this.has('first-use');
    const { lock, site } = context.setting;
    const isForeign = !lock.known.staysInSight;
    const warmsUp = isForeign && !this.has('first-use');
    if (lock.info.connects) await context.contenders.connect(contender, contender.tasks.connectForSearch({ warmsUp }));
    const held = new (lock.isTraced ? TracedContender : NodeContender)(
      context,
      contender,
      { at: 'begin', action: 'acquire' },
      this.clock,
    );
    if (held instanceof TracedContender) held.sparesWorker = !isReplay;
    held.onSighting = options.onSighting;
    const loop: LoopOptions = {
      clockStart: virtual?.start,
      isReplay,
      quiet,
      seat,
      hasCaches: lock.isTraced && hasCaches(site),
      rank,
      most,
      longTimersAfter,
      draws: this.has('lowest-draws') ? 'lowest' : this.has('highest-draws') ? 'highest' : 'seeded',
      isForeign,
      warmsUp,
      reversesCalls: this.has('reversed-calls'),
      hearsEarly: this.has('early-events') || undefined,
      isUnranked,
    };
    const ended = contender.tasks
      .explore(loop)
      .catch((error: Error) => context.recorder.record({ type: 'failed', message: error.message }))
      .then(() => held.abandon());
    this.members.set(who, { held, ended });
    this.owners.push({ who, id: contender.id, pid: worker.pid });
    return held;
  }

  /** Lets everyone finish unheld, to use their workers again. Holders go first, as others may wait for them. */
  private async finish(): Promise<void> {
    clearInterval(this.watchdog);
    for (const worker of this.reserved.values()) this.context.resources.pool.putBack(worker);
    const living = [...this.members.values()].filter(({ held }) => held.contender.alive);
    const groups = [true, false].map((holds) => living.filter(({ held }) => held.contender.holds === holds));
    for (const group of groups.filter(({ length }) => length > 0)) {
      const endings = new Map(group.map(({ held, ended }) => [held.contender, ended]));
      for (const { held } of group) held.resume();
      await this.context.waits.ask([...endings.keys()], 'release', (one) => endings.get(one) as Promise<unknown>);
    }
    const unclean = living.filter(({ held }) => !held.contender.worker.clean);
    await Promise.all(unclean.map(({ held }) => held.contender.discard()));
  }

  private checkPatience(): void {
    const { hangMs } = this.context.setting.timing;
    for (const member of this.members.values()) {
      const { isBusy, lastStop, contender } = member.held;
      const waitedMs = isBusy && member.waited?.at === lastStop ? (member.waited?.ms ?? 0) + WATCH_MS : 0;
      member.waited = { at: lastStop, ms: waitedMs };
      const sleepMs = (!this.clock && lastStop?.at === 'sleeping' && lastStop.forMs) || 0;
      if (!lastStop || waitedMs < hangMs + sleepMs) continue;
      const message = `the lock hung: after "${sayStop(lastStop)}" it did nothing for ${formatDuration(hangMs)}`;
      this.context.recorder.record({ type: 'hung', who: contender.who, message });
      void contender.discard();
    }
  }
}
