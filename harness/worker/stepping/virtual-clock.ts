// The clock of a search. It stands still but for pauses, so a schedule repeats however busy the machine is.
import { closeSync, fstatSync, futimesSync, openSync } from 'node:fs';
import { replaceDateNow } from '../intercept/date-now.ts';
import type { Epoch } from './protocol.ts';

/** Each reading moves the reader's clock on this much, so that a loop that spins on it ends. */
const READING_MS = 0.01;
/** A file time this near the real clock was stamped by the kernel. Any other was set by the lock. */
const STAMPED_WITHIN_MS = 24 * 60 * 60_000;
/** How old a file is in the epoch in which it was written. Not 0: by the time anyone looks, a real one has aged. */
const FRESH_AGE_MS = 5;
const FILE_TIMES = ['atime', 'mtime', 'ctime', 'birthtime'];

const realStartMs = Date.now();
const sleeper = new Int32Array(new SharedArrayBuffer(4));
let current: VirtualClock | undefined;
let hooked = false;

function hookMonotonicClocks(): void {
  const shiftMs = (): number => current?.elapsed() ?? 0;
  const { bigint } = process.hrtime;
  const realNow = performance.now.bind(performance);
  const readNs = (): bigint => bigint() + BigInt(Math.round(shiftMs() * 1e6));
  const hrtime = ([seconds, nanoseconds]: [number, number] = [0, 0]): [number, number] => {
    const ns = readNs() - BigInt(seconds) * 1_000_000_000n - BigInt(nanoseconds);
    return [Number(ns / 1_000_000_000n), Number(ns % 1_000_000_000n)];
  };
  process.hrtime = Object.assign(hrtime, { bigint: readNs });
  performance.now = (): number => realNow() + shiftMs();
  hooked = true;
}

export function isStamped(fileTimeMs: number): boolean {
  return Math.abs(fileTimeMs - realStartMs) < STAMPED_WITHIN_MS;
}

/** Waits for the filesystem's own clock to move, and returns a time that parts all earlier stamps from all later. */
export function awaitFileTick(marker: string): number {
  const fd = openSync(marker, 'w');
  const stamp = (): number => {
    futimesSync(fd, 1, 1);
    return fstatSync(fd).ctimeMs;
  };
  try {
    const before = stamp();
    // A BigInt stat is rounded down to the millisecond, so the two sides must differ by a whole one.
    while (Math.floor(stamp()) <= before) Atomics.wait(sleeper, 0, 0, 0.5);
    return before;
  } finally {
    closeSync(fd);
  }
}

export class VirtualClock {
  epochs: Epoch[] = [{ atMs: 0 }];
  /** Set by every reading. */
  wasRead = false;

  private readonly startMs: number;
  /** Runs ahead of the epoch while this process sleeps. */
  private ownMs = 0;

  constructor(startMs: number) {
    this.startMs = startMs;
    if (!hooked) hookMonotonicClocks();
    current = this;
    replaceDateNow(() => Math.floor(startMs + this.elapsed()));
  }

  elapsed(): number {
    this.wasRead = true;
    this.ownMs = Math.max(this.ownMs, this.epochs.at(-1)?.atMs ?? 0) + READING_MS;
    return this.ownMs;
  }

  advanceTo(ms: number): void {
    this.ownMs = Math.max(this.elapsed(), ms);
  }

  /** Rewrites the times of a stat's result to the epochs in which they were stamped. */
  translate(stats: Record<string, unknown>): void {
    this.wasRead = true;
    for (const field of FILE_TIMES) {
      const realMs = Number(stats[`${field}Ms`]);
      if (!isStamped(realMs)) continue;
      const ms =
        this.startMs - FRESH_AGE_MS + (this.epochs.find(({ untilMs = realMs }) => realMs <= untilMs)?.atMs ?? 0);
      const big = typeof stats[`${field}Ms`] === 'bigint';
      stats[`${field}Ms`] = big ? BigInt(ms) : ms;
      if (big) stats[`${field}Ns`] = BigInt(ms) * 1_000_000n;
      stats[field] = new Date(ms);
    }
  }

  stop(): void {
    current = undefined;
    replaceDateNow(undefined);
  }
}
