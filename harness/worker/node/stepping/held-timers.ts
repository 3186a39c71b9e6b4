// The lock's own timers, kept back so that firing one is a step like any other. A timer may always be late.
import timers from 'node:timers';
import timerPromises from 'node:timers/promises';
import { hook } from './hooks.ts';
import { sight } from './sight.ts';

/** A later timer, if no acquire or release waits for it, is not fired: a replay would have to wait for it too. */
const MAX_TIMER_MS = 10_000;

const MAX_CHAIN = 16;
/** Node fires a timer that is longer than this at once. */
const LONGEST_MS = 2 ** 31 - 1;

let current: HeldTimers | undefined;
let lastId = 2 ** 30;

/** Has the methods of Node's own Timeout. */
export class HeldTimer {
  readonly id = ++lastId;
  readonly delayMs: number;
  dueMs = 0;

  private readonly owner: HeldTimers;
  private readonly action: () => void;
  private readonly repeats: boolean;
  private referenced = true;
  private isCleared = false;

  constructor(owner: HeldTimers, action: () => void, delayMs: unknown, repeats: boolean) {
    this.owner = owner;
    this.action = action;
    const ms = Number(delayMs);
    this.delayMs = ms >= 1 && ms <= LONGEST_MS ? ms : 1;
    this.repeats = repeats;
    this.refresh();
  }

  get isLong(): boolean {
    return this.delayMs > MAX_TIMER_MS;
  }

  fire(): void {
    if (this.repeats) this.refresh();
    else this.owner.pending.delete(this.id);
    this.action();
  }

  /** It revives one that has fired, but not one that was cleared. */
  refresh(): this {
    if (this.isCleared) return this;
    this.owner.pending.delete(this.id);
    this.dueMs = this.owner.readClock() + this.delayMs;
    this.owner.pending.set(this.id, this);
    return this;
  }

  close(): this {
    this.isCleared = true;
    this.owner.pending.delete(this.id);
    return this;
  }

  ref(): this {
    this.referenced = true;
    return this;
  }

  unref(): this {
    this.referenced = false;
    return this;
  }

  hasRef(): boolean {
    return this.referenced;
  }

  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.toPrimitive](): number {
    return this.id;
  }
}

function sleep(owner: HeldTimers, [delayMs, value, options]: unknown[]): Promise<unknown> {
  const signal = (options as { signal?: AbortSignal } | undefined)?.signal;
  return new Promise((resolve, reject) => {
    const abort = (): void => {
      timer.close();
      const error = new Error('The operation was aborted', { cause: signal?.reason });
      reject(Object.assign(error, { name: 'AbortError', code: 'ABORT_ERR' }));
    };
    const wake = (): void => {
      signal?.removeEventListener('abort', abort);
      resolve(value);
    };
    const timer = new HeldTimer(owner, wake, delayMs, false);
    if (signal?.aborted) abort();
    else signal?.addEventListener('abort', abort, { once: true });
  });
}

async function* tick(owner: HeldTimers, args: unknown[]): AsyncGenerator<unknown> {
  for (;;) yield await sleep(owner, args);
}

function abortAfter(owner: HeldTimers, [delayMs]: unknown[]): AbortSignal {
  const controller = new AbortController();
  const timeOut = (): void =>
    controller.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
  new HeldTimer(owner, timeOut, delayMs, false);
  return controller.signal;
}

/** `standIn` answers undefined to leave the call to the real function. */
function hold(homes: object[], name: string, standIn: (owner: HeldTimers, args: unknown[]) => unknown): void {
  for (const home of homes) hook(home, name, (args, real) => (current && standIn(current, args)) ?? real(...args));
}

export function hookTimers(): void {
  for (const kind of ['Timeout', 'Interval']) {
    hold([timers, globalThis], `set${kind}`, (owner, [callback, delayMs, ...args]) => {
      if (typeof callback !== 'function') return undefined;
      const timer: HeldTimer = new HeldTimer(owner, () => callback.apply(timer, args), delayMs, kind === 'Interval');
      return timer;
    });
    hold([timers, globalThis], `clear${kind}`, (owner, [timer]) => {
      return (timer instanceof HeldTimer ? timer : owner.pending.get(Number(timer)))?.close();
    });
  }
  hold([timerPromises], 'setTimeout', sleep);
  hold([timerPromises], 'setInterval', tick);
  hold([timerPromises.scheduler], 'wait', (owner, [delayMs, options]) => sleep(owner, [delayMs, undefined, options]));
  hold([AbortSignal], 'timeout', abortAfter);
}

export function areTimersHeld(): boolean {
  return current !== undefined;
}

export class HeldTimers {
  readonly pending = new Map<number, HeldTimer>();
  readonly readClock: () => number;

  private askedAtId = lastId;

  constructor(readClock: () => number) {
    this.readClock = readClock;
    current = this;
  }

  get hasLongOne(): boolean {
    return this.pending.size > 0 && this.list().some(({ isLong }) => isLong);
  }

  /** Whether one is pending that was set since this was last asked. */
  hasNewOne(): boolean {
    const { askedAtId } = this;
    this.askedAtId = lastId;
    return askedAtId < lastId && [...this.pending.keys()].some((id) => id > askedAtId);
  }

  /** The first is due first. */
  list(): HeldTimer[] {
    return [...this.pending.values()].sort((a, b) => a.dueMs - b.dueMs);
  }

  /** The pending ones in turn, and with `follows` those too that are set meanwhile, up to a limit. */
  *eachOnce(follows: boolean): Generator<HeldTimer> {
    const given = new Set<HeldTimer>();
    const first = this.list();
    while (given.size < MAX_CHAIN) {
      const timer = this.list().find((one) => !given.has(one) && (follows || first.includes(one)));
      if (!timer) return;
      given.add(timer);
      yield timer;
    }
    sight('timer');
  }

  /** Those still pending never fire. */
  stop(): void {
    current = undefined;
  }
}
