// Executions on real workers, under the virtual clock.
import { Sightings } from '../../calls/sightings.ts';
import { findFailures } from '../../judge/errors.ts';
import { runTrial } from '../../run/run-trial.ts';
import { now } from '../../support/clock.ts';
import type { ClockStart, SavedEntry, Seat } from '../../worker/node/stepping/protocol.ts';
import { hostOf } from '../model/audit.ts';
import type { Owner } from '../model/footprint.ts';
import { LONG_TIMERS_AFTER } from '../model/long-audit.ts';
import { DEAD_HOLDER, NEWCOMER } from '../model/state.ts';
import { type Execution, type ExecutionPlan, type Executor, LOST_CONTACT, SearchOver } from './executor.ts';
import { makeFirstRuns, type RunAlone } from './first-runs.ts';
import { hasCaches, NodeExecution, type Role } from './node-execution.ts';
import type { SearchSite } from './search-site.ts';
import { Seats } from './seats.ts';

/** Far from the real clock, so that a file time that the lock set can be told from one that the kernel stamped. */
const VIRTUAL_LEAD_MS = 30 * 24 * 60 * 60_000;
/** Not on the second, which some libraries take as a sign of a coarse filesystem. */
const VIRTUAL_PHASE_MS = 123;
/** No pauses make up for it. */
const EARLY_MS = 400 * 24 * 60 * 60_000;
const MAX_LANES = 8;

/** The dead holder is the oldest process, and newcomers are the youngest. */
export function roleOf(who: number, hosts: number): Role {
  return { who, host: hostOf(who, hosts), rank: who === DEAD_HOLDER ? 0 : who + Number(who < DEAD_HOLDER) };
}

function ahead(ms: number): number {
  return Math.floor((ms + VIRTUAL_LEAD_MS) / 1000) * 1000 + VIRTUAL_PHASE_MS;
}

export function startClocks(): ClockStart {
  return { wallMs: ahead(Date.now()), monotonicMs: ahead(now()) };
}

/** Every process has yet to start, and the machine has only just. */
function clocksBefore({ wallMs }: ClockStart): ClockStart {
  return { wallMs: wallMs - EARLY_MS, monotonicMs: 1000 + VIRTUAL_PHASE_MS };
}

export class NodeExecutor implements Executor {
  readonly hosts: number;
  readonly hasCaches: boolean;
  readonly sightings = new Sightings();
  /** Spent waiting for workers to start. */
  startUpMs = 0;
  quiet: readonly string[] | undefined;
  copiesMislead = false;

  private readonly site: SearchSite;
  private readonly start = startClocks();
  private readonly seats: Seats;
  private workers = 0;
  private filling: SavedEntry[] | undefined;

  constructor(site: SearchSite) {
    const { lock } = site.setting;
    this.site = site;
    this.seats = new Seats(site.setting.site.pace.cores);
    this.hosts = site.setting.site.hosts.length;
    this.hasCaches = hasCaches(site.setting.site);
    if (!lock.known.staysInSight) this.sightings.add({ kind: 'first use' });
    if (lock.isTraced) this.sightings.add({ kind: 'program' });
    if (lock.exec?.setup !== undefined) this.sightings.add({ kind: 'setup' });
  }

  /** Readies workers for schedules of `procs` contenders, and says how many may run at once. */
  async prepare(procs: number): Promise<number> {
    const { setting, resources } = this.site;
    const { cores, workers } = setting.site.pace;
    // Lanes are not worth their workers on another kernel, where those are slow to start.
    const isLocal = setting.site.hosts.every(({ clock }) => clock.shared);
    // A traced schedule keeps a core busy by itself. A module's spends half its time waiting for a runner on another.
    const perCore = setting.lock.isTraced || cores === 1 ? 1 : 2;
    const each = this.hosts * (Math.ceil(procs / this.hosts) + 1);
    const lanes = Math.max(1, Math.min(isLocal ? perCore * cores : 1, MAX_LANES, Math.floor(workers / (each + 1))));
    const before = now();
    this.workers = Math.max(this.workers, lanes * each + this.hosts);
    await resources.pool.prepare(setting.lock, this.workers);
    this.startUpMs += now() - before;
    if (setting.lock.isTraced && !this.quiet) await this.watchProgram();
    return lanes;
  }

  private async watchProgram(): Promise<void> {
    const runAlone: RunAlone = (script, filling) => {
      this.filling = filling;
      return this.execute({ cast: [0], attempts: 1, fileTimes: false }, script);
    };
    const { quiet, filling, copiesMislead } = await makeFirstRuns(
      runAlone,
      this.site.setting.lock.exec?.setup !== undefined,
    );
    this.quiet = quiet;
    this.copiesMislead = copiesMislead;
    this.filling = filling;
  }

  listNames(copy: unknown): string[] {
    return (copy as SavedEntry[]).flatMap(({ path }) => path.split('/'));
  }

  isJustFreed({ who, pid }: Owner): boolean {
    const { lock, site } = this.site.setting;
    // A program's pids are not its worker's.
    return !lock.isTraced && site.hosts[hostOf(who, this.hosts)]?.isJustFreed?.(Number(pid)) === true;
  }

  execute(plan: ExecutionPlan, script: (execution: Execution) => Promise<void>): Promise<void> {
    return this.seats.during((seat) => this.run(plan, script, this.site.setting.lock.isTraced ? seat : undefined));
  }

  private async run(plan: ExecutionPlan, script: (execution: Execution) => Promise<void>, seat?: Seat): Promise<void> {
    const { setting, resources, header, signal } = this.site;
    const { cast, variations, isEarly, attempts, fileTimes, quiet } = plan;
    let finished = false;
    const history = await runTrial(setting, resources, header, async (context) => {
      const execution = await NodeExecution.open(context, {
        roles: cast.map((who) => ({
          ...roleOf(who, this.hosts),
          most: who < DEAD_HOLDER ? { attempts } : { holds: 1 },
          longTimersAfter: who >= NEWCOMER ? LONG_TIMERS_AFTER : undefined,
        })),
        variations,
        quiet,
        seat,
        filling: this.filling,
        virtual: { start: isEarly ? clocksBefore(this.start) : this.start, fileTimes },
        onSighting: (sighting) => this.sightings.add(sighting),
      });
      await script(execution);
      finished = true;
    });
    signal.throwIfAborted();
    const { unsupported, error } = findFailures(history);
    if (unsupported) throw new SearchOver('unsupported', unsupported);
    if (!finished) throw new SearchOver('error', error ?? LOST_CONTACT);
  }
}
