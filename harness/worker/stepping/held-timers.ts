// The lock's own timers, kept back so that firing one is a step like any other. A timer may always be late.
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers';
import timerPromises from 'node:timers/promises';

type Callback = (...args: unknown[]) => void;

let current: HeldTimers | undefined;
let hooked = false;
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

  constructor(owner: HeldTimers, action: () => void, delayMs: unknown, repeats: boolean) {
    this.owner = owner;
    this.action = action;
    this.delayMs = Math.max(1, Number(delayMs) || 1);
    this.repeats = repeats;
    this.refresh();
  }

  fire(): void {
    if (this.repeats) this.refresh();
    else this.close();
    this.action();
  }

  refresh(): this {
    this.dueMs = this.owner.readClock() + this.delayMs;
    this.owner.pending.set(this.id, this);
    return this;
  }

  close(): this {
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

  [Symbol.toPrimitive](): number {
    return this.id;
  }
}

function sleep(owner: HeldTimers, [delayMs, value, options]: unknown[]): Promise<unknown> {
  const signal = (options as { signal?: AbortSignal } | undefined)?.signal;
  return new Promise((resolve, reject) => {
    const abort = (): void => {
      timer.close();
      reject(Object.assign(new Error('The operation was aborted'), { name: 'AbortError', code: 'ABORT_ERR' }));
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

/** `standIn` answers undefined to leave the call to the real function. */
function hook(homes: object[], name: string, standIn: (owner: HeldTimers, args: unknown[]) => unknown): void {
  const real = (homes[0] as Record<string, Callback>)[name] as Callback;
  const apply = (target: Callback, self: unknown, args: unknown[]): unknown =>
    (current && standIn(current, args)) ?? Reflect.apply(target, self, args);
  for (const home of homes) Object.assign(home, { [name]: new Proxy(real, { apply }) });
}

function hookTimers(): void {
  for (const kind of ['Timeout', 'Interval']) {
    hook([timers, globalThis], `set${kind}`, (owner, [callback, delayMs, ...args]) => {
      return new HeldTimer(owner, () => (callback as Callback)(...args), delayMs, kind === 'Interval');
    });
    hook([timers, globalThis], `clear${kind}`, (owner, [timer]) => {
      return (timer instanceof HeldTimer ? timer : owner.pending.get(timer as number))?.close();
    });
  }
  hook([timerPromises], 'setTimeout', sleep);
  syncBuiltinESMExports();
  hooked = true;
}

export class HeldTimers {
  readonly pending = new Map<number, HeldTimer>();
  readonly readClock: () => number;

  constructor(readClock: () => number) {
    this.readClock = readClock;
    if (!hooked) hookTimers();
    current = this;
  }

  get earliest(): HeldTimer | undefined {
    return [...this.pending.values()].sort((a, b) => a.dueMs - b.dueMs)[0];
  }

  /** Those still pending never fire. */
  stop(): void {
    current = undefined;
  }
}
