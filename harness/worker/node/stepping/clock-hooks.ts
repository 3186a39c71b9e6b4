// Puts every clock that a lock can read, besides Date, on the virtual clock; or notices that it is read.
import os from 'node:os';
import { hook, observe } from './hooks.ts';
import { sight, worksOutOfSight } from './sight.ts';
import { runningClock, type VirtualClock } from './virtual-clock.ts';

/** Monotonic clocks that count from the machine's start, and those that count from the process's. */
export function hookClocks(): void {
  const readNs = (clock: VirtualClock): bigint => BigInt(Math.round(clock.monotonicMs() * 1e6));
  const cover = (owner: object, name: string, read: (clock: VirtualClock, args: unknown[]) => unknown): void =>
    hook(owner, name, (args, real) => {
      const clock = runningClock();
      return clock ? read(clock, args) : real(...args);
    });
  // Its own copy, since the worker goes on reading the real one.
  const { hrtime } = process;
  process.hrtime = Object.assign((time?: [number, number]) => hrtime(time), { bigint: hrtime.bigint });
  cover(process.hrtime, 'bigint', readNs);
  cover(process, 'hrtime', (clock, [since]) => {
    const [seconds, nanoseconds] = (since ?? [0, 0]) as [number, number];
    const ns = readNs(clock) - BigInt(seconds) * 1_000_000_000n - BigInt(nanoseconds);
    return [Number(ns / 1_000_000_000n), Number(ns % 1_000_000_000n)];
  });
  cover(os, 'uptime', (clock) => clock.monotonicMs() / 1000);
  cover(performance, 'now', (clock) => clock.wallMs() - performance.timeOrigin);
  cover(process, 'uptime', (clock) => (clock.wallMs() - performance.timeOrigin) / 1000);
}

/** Clocks that few locks read, and a sleep that blocks. */
export function hookRareClocks(): void {
  hook(Atomics, 'wait', (args, real) => {
    const [array, index, value, ms] = args as [Int32Array, number, number, number | undefined];
    const clock = runningClock();
    // A thread may be about to end the wait.
    if (!clock || worksOutOfSight() || !Number.isFinite(ms) || array[index] !== value) return real(...args);
    clock.advanceTo(clock.elapsed() + Number(ms));
    return 'timed-out';
  });
  const { prototype } = Intl.DateTimeFormat;
  hook(prototype, 'formatToParts', ([date], real) => real(date ?? Date.now()));
  const format = Object.getOwnPropertyDescriptor(prototype, 'format')?.get as () => (date: unknown) => string;
  Object.defineProperty(prototype, 'format', {
    get(): unknown {
      return (date: unknown): string => format.call(this)(date ?? Date.now());
    },
  });
  const unheld = (owner: object | undefined, label: string, names: string[]): void => {
    for (const name of owner ? names : []) observe(owner as object, name, () => sight('clock', `${label}.${name}()`));
  };
  unheld(performance, 'performance', ['mark', 'measure', 'eventLoopUtilization']);
  const temporal = (globalThis as { Temporal?: { Now: object } }).Temporal?.Now;
  unheld(temporal, 'Temporal.Now', Object.getOwnPropertyNames(temporal ?? {}));
}
