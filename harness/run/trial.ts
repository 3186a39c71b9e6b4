// The verbs that experiments are written in.
import type { HeldContender } from '../calls/held-contender.ts';
import type { HistoryEvent } from '../history/events.ts';
import { seededRandom } from '../support/random.ts';
import { asideFolder } from '../worker/paths.ts';
import { awaitRefusals, dismiss, halt, release, volley, watch } from './attempts.ts';
import type { Contender, StartOptions } from './contender.ts';
import { end, type FaultOptions, fault, type KillOptions, outage, type PauseOptions, pause } from './faults.ts';
import { awaitLooks, holdOut, isLeaseEnding } from './long-hold.ts';
import { holdCalls } from './node-contender.ts';
import { awaitSuccessor, volleyUntilWon } from './recovery.ts';
import type { Setting, Timing } from './setting.ts';
import type { TrialContext } from './trial-context.ts';
import { type NoVerdict, TrialOver } from './waits.ts';

/** A verb throws once the history says that the trial cannot go on. Let that pass through the script. */
export class Trial {
  readonly setting: Setting;
  readonly procs: number;
  readonly timing: Timing;
  /** Seeded, in [0, 1). */
  readonly random: () => number;
  readonly contenders: readonly Contender[];
  /** The history so far. */
  readonly events: readonly HistoryEvent[];

  readonly #context: TrialContext;

  constructor(context: TrialContext, seed: number) {
    this.#context = context;
    this.setting = context.setting;
    this.procs = context.setting.procs;
    this.timing = context.setting.timing;
    this.random = seededRandom(seed);
    this.contenders = context.contenders.all;
    this.events = context.recorder.events;
  }

  /** Adds contenders, which do nothing until told. Under --cold their processes may still be starting. */
  start(count: number, options?: StartOptions): Promise<Contender[]> {
    return this.#context.contenders.start(count, options);
  }

  startOne(options?: StartOptions): Promise<Contender> {
    return this.#context.contenders.startOne(options);
  }

  /** For contenders that were started with `connectsLater`. */
  connect(contenders: readonly Contender[]): Promise<void> {
    return this.#context.contenders.connectAll(contenders);
  }

  /** Gives the history a contender for a second instance of the lock in `first`'s process. */
  startSecond(first: Contender): Contender {
    return this.#context.contenders.addSecond(first);
  }

  /** A path beside the trial's folder, as `contender` sees it. Whatever is made there goes with the trial. */
  aside(contender: Contender): string {
    this.#context.hasAside = true;
    return asideFolder(contender.host.dirPath(this.#context.dir));
  }

  /** Everyone makes one attempt at the same instant. Under --cold, each goes as soon as its process is up. */
  volley(contenders: readonly Contender[]): Promise<void> {
    return volley(this.#context, contenders);
  }

  /** Repeats the volley every watch interval until someone wins or the lock is wedged. Says whether one won. */
  volleyUntilWon(contenders: readonly Contender[]): Promise<boolean> {
    return volleyUntilWon(this.#context, contenders);
  }

  /** Has one contender take the lock while nobody else wants it. */
  async lead(contender: Contender): Promise<void> {
    if (!(await this.volleyUntilWon([contender]))) this.giveUp('inconclusive', 'the free lock could not be had');
  }

  /** Each tries every watch interval, from a random phase unless `phase` (in [0, 1)) gives one. */
  watch(contenders: readonly Contender[], phase: () => number = this.random): Promise<void> {
    return watch(this.#context, contenders, phase);
  }

  /** Stops the watchers, and waits for the attempts under way. */
  halt(contenders: readonly Contender[]): Promise<void> {
    return halt(this.#context, contenders);
  }

  /** A lock that waits by itself never refuses, so this waits until each of those that want it is seen to be kept out. */
  async awaitRefusals(): Promise<void> {
    await awaitRefusals(this.#context);
    this.#context.waits.checkSpoiled();
  }

  /** A lock that waits by itself may sleep through a fault. Unless one of these is seen to try again, nothing was shown. */
  awaitLooks(waiters: readonly Contender[], { withinLease = false } = {}): Promise<void> {
    return awaitLooks(this.#context, waiters, withinLease);
  }

  /** The rivals go on trying beside the holder until the wedge deadline, or for as long as its lease allows. */
  holdOut(rivals: readonly Contender[], { spares = true } = {}): Promise<boolean> {
    return holdOut(this.#context, rivals, spares);
  }

  /** The holder's lease has not been seen to be renewed, and may soon be given up or rightly taken. */
  get isLeaseEnding(): boolean {
    return isLeaseEnding(this.#context);
  }

  /** Says that nothing will be done to this holder. If it loses the lock all the same, that is `dropped`. */
  spare(holder: Contender): void {
    this.#context.recorder.record({ type: 'spared', who: holder.who }, holder.host);
  }

  release(contender: Contender): Promise<void> {
    return release(this.#context, contender);
  }

  /** Waits for one of the watchers to take over, then one more watch interval for any that think they did too. */
  awaitSuccessor(watchers: readonly Contender[]): Promise<boolean> {
    return awaitSuccessor(this.#context, watchers);
  }

  /** Has everyone release and leave now, and not only when the script ends. */
  dismiss(): Promise<void> {
    return dismiss(this.#context);
  }

  /** A real kill -9. Returns once the victim is reaped. */
  kill(victim: Contender, options: KillOptions = {}): Promise<void> {
    return end(this.#context, victim, 'SIGKILL', options);
  }

  /** SIGTERM, on which the worker releases and exits. */
  terminate(victim: Contender, options: KillOptions = {}): Promise<void> {
    return end(this.#context, victim, 'SIGTERM', options);
  }

  /** Keeps the victim stopped with SIGSTOP while `meanwhile` runs. */
  pause(victim: Contender, options: PauseOptions, meanwhile: () => Promise<void>): Promise<void> {
    return pause(this.#context, victim, options, meanwhile);
  }

  /** Any other fault. It has fired once `action` has returned anything but false; if it never does, no pass is given. */
  fault<T>(
    kind: string,
    action: () => T | Promise<T>,
    options: FaultOptions & { victim?: Contender } = {},
  ): Promise<T> {
    return fault(this.#context, kind, action, options);
  }

  /** While `meanwhile` runs, something that the lock needs is kept away from all, or `only` from some. They may fail. */
  outage(meanwhile: () => Promise<void>, only?: readonly Contender[]): Promise<void> {
    return outage(this.#context, meanwhile, only);
  }

  /** Ends the trial because its fault could not be caused. */
  misfire(label: string): never {
    this.#context.recorder.record({ type: 'fault', kind: 'missed', label });
    throw new TrialOver();
  }

  /** Ends the trial with a verdict that is neither a pass nor an accusation. What is `inapplicable` is `unsupported`. */
  giveUp(verdict: NoVerdict, message: string): never {
    return this.#context.waits.giveUp(verdict, message);
  }

  /** Records each of the contender's intercepted calls in the history. */
  trace(contender: Contender): void {
    contender.worker.tell('trace', {});
  }

  /** From now on the contender stops before each of its calls. The other verbs still tell it what to do. */
  hold(contender: Contender): HeldContender {
    return holdCalls(this.#context, contender);
  }

  /** Sends each contender a request and waits for all answers. One that gives none in time has hung, and is killed. */
  async ask<T>(
    contenders: readonly Contender[],
    doing: string,
    request: (contender: Contender) => Promise<T>,
    extraMs?: number,
  ): Promise<(T | undefined)[]> {
    const answers = await this.#context.waits.ask(contenders, doing, request, extraMs);
    this.#context.waits.checkSpoiled();
    return answers;
  }

  /** Waits until `condition` holds, checking after every event, for at most `ms`. Says whether it held. */
  until(condition: () => boolean, ms: number): Promise<boolean> {
    return this.#context.waits.until(condition, ms);
  }

  async sleep(ms: number): Promise<void> {
    await this.until(() => false, ms);
  }

  /** Runs `cleanUp` when the script ends, however it ends, before the contenders leave. Last in, first out. */
  defer(cleanUp: () => void | Promise<void>): void {
    this.#context.cleanUps.push(cleanUp);
  }
}
