// A worker's part in one trial, as the runner sees it.
import type { HostIdentity } from '../../locks/support/contract.ts';
import type { CallRecord } from '../history/events.ts';
import type { Exit, Host } from '../hosts/host.ts';
import type { ArgsOf, CommandName, Note, Report, ResultOf } from '../worker/protocol.ts';
import type { Tasks } from '../worker/task-table.ts';
import type { Recorder } from './recorder.ts';
import type { Worker, WorkerListener } from './worker.ts';

export interface StartOptions {
  /** By default contenders are dealt over the site's hosts in turn. */
  host?: Host;
  /** A process that has been in no earlier trial. */
  fresh?: boolean;
  /** In place of a `context.id` that rises with the order of starting. */
  id?: string;
  /** What it sees as `context.host`, in place of its host's own. */
  identity?: HostIdentity;
  /** A program and arguments to run the worker under. */
  wrapper?: string[];
  /** Another path to the trial's folder, by which it is to know that. */
  dir?: string;
  /** The lock's `connect` waits for `trial.connect`, so that a fault can come before it. */
  connectsLater?: boolean;
  /** In place of the run's watch interval. */
  watchMs?: number;
  /** Laid over its `context.options`. */
  options?: Record<string, string>;
}

export class Contender implements WorkerListener {
  readonly who: number;
  /** Its `context.id`. */
  readonly id: string;
  readonly worker: Worker;
  readonly options: StartOptions;
  /** What has been done to its surroundings since it started, so that the same can be done to a newcomer. */
  readonly changes: ((contender: Contender) => Promise<unknown>)[] = [];
  /** Under --cold, until the process has loaded the lock and joined. */
  starting: Promise<void> | undefined;
  /** By its latest report. */
  holds = false;
  /** Whether it has held (or, with no hold, succeeded) at all, or since its last `volleyUntilWon` began. */
  hasHeld = false;
  watching = false;
  /** The call after which it is blocked. */
  heldAt: CallRecord | undefined;
  /** The runner has signalled it to end, so its exit is no surprise. */
  doomed = false;
  /** What is left of it after its death is the experiment's doing, and no reason to doubt a wedge. */
  leavesSurvivors = false;
  /** A second instance of the lock in its process. */
  second: Contender | undefined;
  /** False once it has been changed in a way that must not reach another trial. */
  reusable = true;
  onNote: ((note: Note) => void) | undefined;

  private readonly recorder: Recorder;

  constructor(who: number, id: string, worker: Worker, recorder: Recorder, options: StartOptions) {
    this.who = who;
    this.id = id;
    this.options = options;
    this.worker = worker;
    this.recorder = recorder;
  }

  get host(): Host {
    return this.worker.host;
  }

  get alive(): boolean {
    return !this.doomed && !this.worker.exit;
  }

  /** The parts of experiments that run inside the worker. As with `call`, wait for them through `trial.ask`. */
  get tasks(): Tasks {
    return this.worker.tasks;
  }

  /** Has no deadline of its own: wait for it through `trial.ask`. Resolves to undefined if the worker exits first. */
  call<Name extends CommandName>(command: Name, args: ArgsOf<Name>): Promise<ResultOf<Name> | undefined> {
    return this.worker.call(command, args);
  }

  /** Kills it to clean up, not as a fault. */
  async discard(): Promise<void> {
    if (this.worker.exit || this.worker.listener !== this) return;
    this.doomed = true;
    this.recorder.record({ type: 'discarded', who: this.who }, this.host);
    await this.worker.kill();
  }

  onMessage(message: Report | Note): void {
    if (Array.isArray(message)) {
      this.onNote?.(message);
      return;
    }
    if (message.isSecond) {
      this.second?.onMessage({ ...message, isSecond: undefined });
      return;
    }
    if (message.type === 'acquired') this.holds = this.hasHeld = true;
    else if (message.type === 'releasing' || message.type === 'lost') this.holds = false;
    else if (message.type === 'ended') this.hasHeld ||= message.wins === true;
    else if (message.type === 'held') this.heldAt = message;
    this.recorder.recordFrom(this.who, message, this.host.clock);
  }

  onExit({ lost, code, signal, stderr }: Exit): void {
    this.holds = false;
    if (lost !== undefined) {
      this.recorder.record({ type: 'inconclusive', message: lost });
      return;
    }
    if (!this.doomed) this.recorder.spoiled = true;
    this.recorder.record({ type: 'exit', who: this.who, code, signal, stderr: this.doomed ? undefined : stderr });
  }
}
