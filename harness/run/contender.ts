// A worker's part in one trial, as the runner sees it.
import type { CallRecord } from '../history/events.ts';
import type { Exit, Host } from '../hosts/host.ts';
import type { ArgsOf, CommandName, Note, Report, ResultOf } from '../worker/protocol.ts';
import type { Recorder } from './recorder.ts';
import type { Worker, WorkerListener } from './worker.ts';

export class Contender implements WorkerListener {
  readonly who: number;
  readonly worker: Worker;
  /** Under --cold, until the process has loaded the lock and joined. */
  starting: Promise<void> | undefined;
  /** By its latest report. */
  holds = false;
  /** Whether it has held at all, or since its last `volleyUntilWon` began. */
  hasHeld = false;
  watching = false;
  /** The call after which it is blocked. */
  heldAt: CallRecord | undefined;
  /** The runner has signalled it to end, so its exit is no surprise. */
  doomed = false;
  /** False once it has been changed in a way that must not reach another trial. */
  reusable = true;
  onNote: ((body: unknown) => void) | undefined;

  private readonly recorder: Recorder;

  constructor(who: number, worker: Worker, recorder: Recorder) {
    this.who = who;
    this.worker = worker;
    this.recorder = recorder;
    worker.listener = this;
  }

  get host(): Host {
    return this.worker.host;
  }

  get alive(): boolean {
    return !this.doomed && !this.worker.exit;
  }

  /** Has no deadline of its own: wait for it through `trial.ask`. Resolves to undefined if the worker exits first. */
  call<Name extends CommandName>(command: Name, args: ArgsOf<Name>): Promise<ResultOf<Name> | undefined> {
    return this.worker.call(command, args);
  }

  /** Kills it to clean up, not as a fault. */
  async discard(): Promise<void> {
    if (this.worker.exit) return;
    this.doomed = true;
    this.recorder.record({ type: 'discarded', who: this.who }, this.host);
    await this.worker.kill();
  }

  onMessage(message: Report | Note): void {
    if (message.type === 'note') {
      this.onNote?.(message.body);
      return;
    }
    if (message.type === 'acquired') this.holds = this.hasHeld = true;
    else if (message.type === 'releasing' || message.type === 'lost') this.holds = false;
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
