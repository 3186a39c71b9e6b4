// Executions on real workers, under the virtual clock.
import { Sightings } from '../../calls/sightings.ts';
import { findFailures } from '../../judge/errors.ts';
import { runTrial } from '../../run/run-trial.ts';
import { now } from '../../support/clock.ts';
import type { ClockStart } from '../../worker/node/stepping/protocol.ts';
import { hostOf } from '../model/audit.ts';
import { DEAD_HOLDER } from '../model/state.ts';
import { type Execution, type ExecutionPlan, type Executor, SearchOver } from './executor.ts';
import { NodeExecution, type Role } from './node-execution.ts';
import type { SearchSite } from './search-site.ts';

/** Far from the real clock, so that a file time that the lock set can be told from one that the kernel stamped. */
const VIRTUAL_LEAD_MS = 30 * 24 * 60 * 60_000;
/** Not on the second, which some libraries take as a sign of a coarse filesystem. */
const VIRTUAL_PHASE_MS = 123;
const MAX_LANES = 8;

/** The dead holder is the oldest process, and newcomers are the youngest. */
export function roleOf(who: number, hosts: number): Role {
  return { who, host: hostOf(who, hosts), rank: who === DEAD_HOLDER ? 0 : who + Number(who < DEAD_HOLDER) };
}

function ahead(ms: number): number {
  return Math.floor((ms + VIRTUAL_LEAD_MS) / 1000) * 1000 + VIRTUAL_PHASE_MS;
}

export class NodeExecutor implements Executor {
  readonly hosts: number;
  readonly hasCaches: boolean;
  readonly sightings = new Sightings();
  /** Spent waiting for workers to start. */
  startUpMs = 0;

  private readonly site: SearchSite;
  private readonly start: ClockStart = { wallMs: ahead(Date.now()), monotonicMs: ahead(now()) };
  private workers = 0;

  constructor(site: SearchSite) {
    const { hosts, facts } = site.setting.site;
    this.site = site;
    this.hosts = hosts.length;
    this.hasCaches = hosts.length > 1 || /nfs|cifs|smb|fuse|9p/.test(facts.fsType);
    if (!site.setting.lock.known.staysInSight) this.sightings.add({ kind: 'first use' });
  }

  /** Readies workers for schedules of `procs` contenders, and says how many may run at once. */
  async prepare(procs: number): Promise<number> {
    const { setting, resources } = this.site;
    const { cores, workers } = setting.site.pace;
    // Lanes are not worth their workers on another kernel, where those are slow to start.
    const isLocal = setting.site.hosts.every(({ clock }) => clock.shared);
    const each = this.hosts * (Math.ceil(procs / this.hosts) + 1);
    const lanes = Math.max(1, Math.min(isLocal ? cores + 1 : 1, MAX_LANES, Math.floor(workers / (each + 1))));
    const before = now();
    this.workers = Math.max(this.workers, lanes * each + this.hosts);
    await resources.pool.prepare(setting.lock, this.workers);
    this.startUpMs += now() - before;
    return lanes;
  }

  async execute(plan: ExecutionPlan, script: (execution: Execution) => Promise<void>): Promise<void> {
    const { setting, resources, header, signal } = this.site;
    const { cast, variation, attempts, fileTimes } = plan;
    let finished = false;
    const history = await runTrial(setting, resources, header, async (context) => {
      const execution = await NodeExecution.open(context, {
        roles: cast.map((who) => ({
          ...roleOf(who, this.hosts),
          most: who < DEAD_HOLDER ? { attempts } : { holds: 1 },
        })),
        variation,
        virtual: { start: this.start, fileTimes },
        onSighting: (sighting) => this.sightings.add(sighting),
      });
      await script(execution);
      finished = true;
    });
    signal.throwIfAborted();
    const { unsupported, error } = findFailures(history);
    if (unsupported) throw new SearchOver('unsupported', unsupported);
    if (!finished) throw new SearchOver('error', error ?? 'contact with a worker was lost');
  }
}
