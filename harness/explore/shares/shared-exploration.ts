// Plain enumeration with a runner kept to each core. A turn then passes from runner to worker and back without leaving
// the core, whereas with one runner the kernel leaves cores idle while those that it has woken queue on another.
import { type ChildProcess, spawn } from 'node:child_process';
import { keepTo, listCores } from '../../hosts/cores.ts';
import { childEnvironment, entrust } from '../../hosts/reaper.ts';
import { now } from '../../support/clock.ts';
import { HarnessError, messageOf } from '../../support/errors.ts';
import { explainLimit } from '../../support/limit-errors.ts';
import { compiled } from '../../support/package.ts';
import { StderrTail } from '../../support/stderr-tail.ts';
import { FOUND_ALL, type SearchEnd } from '../conclusion.ts';
import { type Finding, hasFoundAll } from '../driver/findings.ts';
import type { SearchSite } from '../driver/search-site.ts';
import type { Explorer } from '../exploration.ts';
import type { Flaw } from '../model/state.ts';
import type { SearchPlan } from '../search-plan.ts';
import { joinEnds } from './join-ends.ts';
import type { ShareEnd, ShareOrder, ShareReport } from './messages.ts';

const MAX_RUNNERS = 8;
/** More of V8's helper threads would only take turns on its core. */
const RUNNER_FLAGS = ['--v8-pool-size=1'];

interface Runner {
  child: ChildProcess;
  latest?: ShareReport;
  end?: ShareEnd;
}

/** For each runner, the words that keep it to its core. None where one runner must do. */
export function planRunners({ setting: { site, lock } }: SearchSite, { bounds }: SearchPlan): string[][] {
  // A traced schedule is kept to a core already.
  if (process.platform !== 'linux' || site.facts.fs !== 'local' || lock.isTraced) return [];
  // Each has a reaper, and workers for a schedule, a replay and a dead holder.
  const room = Math.floor(site.pace.workers / (2 * bounds.procs + 7));
  const count = Math.min(site.pace.cores, room, MAX_RUNNERS);
  const cores = listCores().slice(0, count);
  const wrappers = cores.length > 1 ? cores.map(keepTo) : [];
  return wrappers.every(({ length }) => length > 0) ? wrappers : [];
}

export class SharedExploration implements Explorer {
  readonly findings = { confirmed: new Map<Flaw, Finding>() };

  private readonly site: SearchSite;
  private readonly plan: SearchPlan;
  private readonly onFinding: (finding: Finding) => void;
  private readonly wrappers: readonly string[][];
  private readonly runners: Runner[] = [];
  private readonly startedAt = now();
  /** When the runners were told to stop, and began to remove their folders. */
  private endedAt: number | undefined;
  private failure: { error: unknown } | undefined;

  constructor(site: SearchSite, plan: SearchPlan, onFinding: (finding: Finding) => void, wrappers: string[][]) {
    this.site = site;
    this.plan = plan;
    this.onFinding = onFinding;
    this.wrappers = wrappers;
  }

  get elapsedMs(): number {
    return (this.endedAt ?? now()) - this.startedAt;
  }

  get schedules(): number {
    return this.runners.reduce((sum, { latest }) => sum + (latest?.schedules ?? 0), 0);
  }

  get states(): number {
    return this.runners.reduce((sum, { latest }) => sum + (latest?.states ?? 0), 0);
  }

  async run(): Promise<SearchEnd> {
    const { signal } = this.site;
    const stop = (): void => this.stop();
    signal.throwIfAborted();
    signal.addEventListener('abort', stop);
    await Promise.all(this.wrappers.map((_, index) => this.runShare(index)));
    signal.removeEventListener('abort', stop);
    signal.throwIfAborted();
    if (this.failure) throw this.failure.error;
    return hasFoundAll(this.findings.confirmed)
      ? { ...FOUND_ALL }
      : joinEnds(this.runners.map(({ end }) => end as ShareEnd));
  }

  /** Resolves once the runner has ended, however that came. */
  private runShare(index: number): Promise<void> {
    const { site, lock, timing } = this.site.setting;
    const script = compiled('harness/explore/shares/runner.js');
    const [program = '', ...args] = [...(this.wrappers[index] ?? []), process.execPath, ...RUNNER_FLAGS, script];
    const child = spawn(program, args, {
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      serialization: 'advanced',
      env: childEnvironment(),
      detached: true,
    });
    const runner: Runner = { child };
    const stderr = new StderrTail();
    const forget = child.pid === undefined ? undefined : entrust(child.pid);
    this.runners.push(runner);
    child.stderr?.on('data', (chunk: Buffer) => stderr.add(chunk));
    child.on('message', (report: ShareReport) => this.hear(runner, report));
    const dir = site.hosts[0]?.dirPath('') as string;
    child.send?.(
      { dir, lock, timing, plan: this.plan, index, count: this.wrappers.length } satisfies ShareOrder,
      () => {},
    );
    return new Promise((resolve) => {
      const finish = (reason: string): void => {
        forget?.();
        if (!runner.end) this.stop(new HarnessError(reason));
        resolve();
      };
      child.once('error', (error) => finish(explainLimit(error) ?? `cannot start a runner: ${messageOf(error)}`));
      child.once('exit', (code, signal) => finish(`a runner ended with ${signal ?? `status ${code}`}${stderr.remark}`));
    });
  }

  private hear(runner: Runner, report: ShareReport): void {
    const { finding, end, failure } = report;
    const { confirmed } = this.findings;
    if (this.endedAt !== undefined) return;
    runner.latest = report;
    runner.end ??= end;
    try {
      if (failure !== undefined) throw new HarnessError(failure);
      if (finding && !confirmed.has(finding.trace.verdict)) {
        confirmed.set(finding.trace.verdict, finding);
        this.onFinding(finding);
      }
      if (hasFoundAll(confirmed) || this.runners.every((one) => one.end)) this.stop();
    } catch (error) {
      this.stop(error);
    }
  }

  /** Only the first call counts. */
  private stop(error?: unknown): void {
    if (this.endedAt !== undefined) return;
    this.endedAt = now();
    if (error !== undefined) this.failure = { error };
    for (const { child } of this.runners) if (child.connected) child.disconnect();
  }
}
