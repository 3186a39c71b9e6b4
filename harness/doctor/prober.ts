// A worker in the doctor's service. One that hangs or dies ends the examination: nothing is made of its silence.
import type { Host, Site } from '../hosts/host.ts';
import { LoadFailed, loadModule } from '../run/pool.ts';
import { RequestFailed, Worker } from '../run/worker.ts';
import { formatDuration } from '../support/duration.ts';
import { HarnessError } from '../support/errors.ts';
import { settlesWithin } from '../support/waiting.ts';
import type { Report } from '../worker/protocol.ts';
import type { ProbeCall, ProbeInput, ProbeResult } from '../worker/tasks/probe.ts';

/** In units of the site's `hangMs`: a probe is several calls, and one of them lasts seconds on purpose. */
const PATIENCE = 6;

export class Prober {
  readonly host: Host;
  private readonly worker: Worker;
  private readonly patienceMs: number;
  private reports: Report[] = [];

  constructor(host: Host, { pace }: Site) {
    this.host = host;
    this.worker = new Worker(host);
    this.patienceMs = PATIENCE * pace.hangMs;
    this.worker.listener = {
      onMessage: (message): void => void (Array.isArray(message) || this.reports.push(message)),
      onExit: (): void => {},
    };
  }

  /** Gives it the site's directory `dir` to work in, and the lock to try. */
  async join(module: string, dir: string): Promise<void> {
    const { host, worker } = this;
    if (!worker.modules.has(module)) {
      await loadModule(worker, module, this.patienceMs).catch((error: Error) => {
        throw error instanceof LoadFailed
          ? new HarnessError(`a worker on ${host.name} failed: ${error.message}`)
          : error;
      });
    }
    const times = { leaseMs: this.patienceMs, renewMs: this.patienceMs, watchMs: this.patienceMs };
    const terms = { module: host.modulePath(module), host: host.identity, ...times, options: {} };
    worker.join(terms, host.dirPath(dir), 'doctor');
  }

  async probe<Call extends ProbeCall>(input: ProbeInput & { call: Call }): Promise<ProbeResult<Call>> {
    return (await this.ask(this.worker.tasks.probe(input), input.call)) as ProbeResult<Call>;
  }

  /** Tries the lock once, or releases it. Returns what the worker reported meanwhile. */
  async drive(command: 'attempt' | 'release'): Promise<Report[]> {
    this.reports = [];
    await this.ask(this.worker.call(command, {}), `the lock's ${command}`);
    return this.reports;
  }

  kill(): Promise<void> {
    return this.worker.kill();
  }

  private async ask<T>(request: Promise<T>, doing: string): Promise<T> {
    const { host, worker, patienceMs } = this;
    const answer = request.catch((error: Error) => {
      throw error instanceof RequestFailed
        ? new HarnessError(`${doing} failed on ${host.name}: ${error.message}`)
        : error;
    });
    if (!(await settlesWithin(answer, patienceMs))) {
      throw new HarnessError(`${doing} hung on ${host.name}: it did not return within ${formatDuration(patienceMs)}`);
    }
    const value = await answer;
    if (!worker.exit) return value;
    const { lost, stderr, signal, code } = worker.exit;
    throw new HarnessError(lost ?? `a worker on ${host.name} ended: ${stderr ?? signal ?? `status ${code}`}`);
  }
}
