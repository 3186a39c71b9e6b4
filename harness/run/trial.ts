// The verbs that experiments are written in.
import type { CallRecord, Phase } from '../history/events.ts';
import { now } from '../support/clock.ts';
import { formatDuration } from '../support/duration.ts';
import { seededRandom } from '../support/random.ts';
import { settlesWithin } from '../support/waiting.ts';
import type { Contender } from './contender.ts';
import type { Setting, Timing } from './plan.ts';
import { type Rig, Stage, TrialOver } from './stage.ts';

export interface FaultOptions {
  /** What the `fault` column says. */
  label?: string;
  /** The fault counts only if the victim was leading. */
  onHolder?: boolean;
  /** The failover gap is measured from it. */
  startsGap?: boolean;
}

const LISTING_MS = 5000;

export class Trial extends Stage {
  readonly procs: number;
  readonly timing: Timing;
  /** Seeded, in [0, 1). */
  readonly random: () => number;

  constructor(setting: Setting, rig: Rig, seed: number) {
    super(setting, rig);
    this.procs = setting.procs;
    this.timing = setting.timing;
    this.random = seededRandom(seed);
  }

  /** Everyone makes one attempt at the same instant. Under --cold, each goes as soon as its process is up. */
  async volley(contenders: readonly Contender[]): Promise<void> {
    const { barrier } = this.rig;
    const together = !this.setting.cold && contenders.length > 1;
    if (contenders.length > 1) this.record({ type: 'volley' });
    const { instant, learn } = together ? barrier.schedule(contenders.length) : {};
    const givesWay = (together && this.setting.site.pace.takesTurns) || undefined;
    const answers = await this.ask(contenders, 'acquire', (contender) =>
      contender.call('attempt', { at: instant && contender.host.clock.estimate(instant), givesWay }),
    );
    learn?.(answers.flatMap((answer) => answer?.earlyMs ?? []));
    this.checkSpoiled();
  }

  /** Repeats the volley every watch interval until someone wins or the wedge deadline passes. Says whether one won. */
  async volleyUntilWon(contenders: readonly Contender[]): Promise<boolean> {
    for (const contender of contenders) contender.hasHeld = contender.holds;
    const won = (): boolean => contenders.some((contender) => contender.hasHeld);
    await this.volley(contenders);
    const deadline = now() + this.timing.wedgeAfterMs;
    while (!(await this.until(won, this.timing.watchMs))) {
      if (now() >= deadline) return this.lastChance(contenders, won);
      await this.volley(contenders);
    }
    return true;
  }

  /** Has one contender take the lock while nobody else wants it. */
  async lead(contender: Contender): Promise<void> {
    if (!(await this.volleyUntilWon([contender]))) this.giveUp('inconclusive', 'the free lock could not be had');
  }

  /** Each tries every watch interval, from a random phase unless `phase` (in [0, 1)) gives one. */
  async watch(contenders: readonly Contender[], phase: () => number = this.random): Promise<void> {
    const delays = new Map(contenders.map((contender) => [contender, phase() * this.timing.watchMs]));
    await this.ask(contenders, 'acquire', (contender) => {
      contender.watching = true;
      return contender.call('watch', { delayMs: delays.get(contender) ?? 0 });
    });
    this.checkSpoiled();
  }

  /** Stops the watchers, and waits for the attempts under way. */
  async halt(contenders: readonly Contender[]): Promise<void> {
    const watchers = contenders.filter((contender) => contender.watching && contender.alive);
    for (const watcher of watchers) watcher.watching = false;
    if (watchers.length > 0) await this.ask(watchers, 'acquire', (watcher) => watcher.call('halt', {}));
  }

  async release(contender: Contender): Promise<void> {
    this.record({ type: 'release-ordered', who: contender.who });
    await this.ask([contender], 'release', () => contender.call('release', {}));
    this.checkSpoiled();
  }

  /** Waits for one of the watchers to take over, then one more watch interval for any that think they did too. */
  async awaitSuccessor(watchers: readonly Contender[]): Promise<boolean> {
    const won = (): boolean => watchers.some((watcher) => watcher.hasHeld);
    if (!(await this.until(won, this.timing.wedgeAfterMs))) return this.lastChance(watchers, won);
    await this.sleep(this.timing.watchMs);
    return true;
  }

  /** A real kill -9. Returns once the victim is reaped. */
  kill(victim: Contender, options: FaultOptions = {}): Promise<void> {
    return this.end(victim, 'SIGKILL', { label: 'kill -9', ...options });
  }

  /** SIGTERM, on which the worker releases and exits. */
  terminate(victim: Contender, options: FaultOptions = {}): Promise<void> {
    return this.end(victim, 'SIGTERM', { label: 'SIGTERM', ...options });
  }

  /**
   * Keeps the victim stopped with SIGSTOP while `meanwhile` runs; or with `signal: false`, records that it is blocked by
   * other means, which `meanwhile` ends. The proof that it stood still is a ping that it answers only afterwards.
   */
  async pause(
    victim: Contender,
    options: FaultOptions & { lengthMs?: number; signal?: boolean },
    meanwhile: () => Promise<void>,
  ): Promise<void> {
    const { label = 'SIGSTOP', onHolder = true, startsGap = true, lengthMs, signal = true } = options;
    this.record({ type: 'fault', kind: 'pause', label, who: victim.who, onHolder, startsGap, lengthMs });
    if (signal) victim.worker.process.signal('SIGSTOP');
    let answered = false;
    const ping = victim.call('ping', {}).then((answer) => (answered = answer === true));
    try {
      await meanwhile();
    } finally {
      if (signal) victim.worker.process.signal('SIGCONT');
    }
    const stoodStill = !answered;
    await this.ask([victim], 'the code after a pause', () => ping);
    if (stoodStill && answered) this.record({ type: 'fired', kind: 'pause', who: victim.who });
    this.checkSpoiled();
  }

  /** Records each of the contender's intercepted calls in the history. */
  trace(contender: Contender): void {
    contender.worker.tell('trace', {});
  }

  /** Runs `action`, and blocks the contender just after the `index`th call of its `phase`. Returns that call. */
  async holdAfter(
    contender: Contender,
    { phase, index }: { phase: Phase; index: number },
    action: () => Promise<unknown>,
  ): Promise<CallRecord> {
    contender.reusable = false;
    contender.worker.tell('holdAfter', { phase, index });
    await this.ask([contender], phase, () => {
      const held = new Promise<void>((done) => this.undo.push(this.recorder.watch(() => contender.heldAt && done())));
      return Promise.race([held, action()]);
    });
    // A lock that waits or renews by itself may get there after `action` has returned.
    const isOver = (): boolean => contender.heldAt !== undefined || contender.holds === (phase === 'acquire');
    await this.until(isOver, this.timing.wedgeAfterMs);
    return contender.heldAt ?? this.misfire(`a fault in ${phase} after call ${index}, which was never made`);
  }

  /** Ends the trial because its fault could not be caused. With no evidence of firing, the judge will not count it. */
  misfire(label: string): never {
    this.record({ type: 'fault', kind: 'missed', label });
    throw new TrialOver();
  }

  private async end(victim: Contender, signal: 'SIGKILL' | 'SIGTERM', options: FaultOptions): Promise<void> {
    this.checkSpoiled();
    const { label = signal, onHolder = true, startsGap = true } = options;
    victim.doomed = true;
    this.record({
      type: 'fault',
      kind: signal === 'SIGKILL' ? 'kill' : 'term',
      label,
      who: victim.who,
      onHolder,
      startsGap,
    });
    victim.worker.process.signal(signal);
    await this.ask([victim], `release on ${signal}`, () => victim.worker.exited);
    this.checkSpoiled();
  }

  /** Before a lock is called wedged, each contender tries alone: neither a stall nor their jostling is then to blame. */
  private async lastChance(contenders: readonly Contender[], won: () => boolean): Promise<boolean> {
    await this.halt(contenders);
    if (won()) return true;
    this.record({ type: 'deadline' });
    const living = contenders.filter((contender) => contender.alive);
    for (const group of this.setting.lock.info.blocking ? [living] : living.map((contender) => [contender])) {
      await this.ask(group, 'acquire', (contender) => contender.call('attempt', { times: 2 }));
      if (won()) return true;
      if (this.recorder.spoiled) throw new TrialOver();
    }
    if (
      this.setting.lock.info.blocking &&
      !this.recorder.events.some(({ type }) => type === 'acquired' || type === 'fault')
    ) {
      const message = `the lock hung: acquire of a free lock did not return within ${formatDuration(this.timing.wedgeAfterMs)}`;
      for (const { who } of living) this.record({ type: 'hung', who, message });
      throw new TrialOver();
    }
    const left = await this.listFolder(living.at(-1));
    // A lock that waits by itself may have got through meanwhile.
    if (won()) return true;
    this.record({ type: 'gave-up', left });
    return false;
  }

  /** Only an aid to the reader, so it may fail. */
  private async listFolder(witness: Contender | undefined): Promise<string[] | undefined> {
    const listing = witness?.call('task', { name: 'list-folder', input: {} }).catch(() => undefined);
    if (!listing || !(await settlesWithin(listing, LISTING_MS))) return undefined;
    return (await listing) as string[] | undefined;
  }
}
