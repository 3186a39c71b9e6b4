// A tracer and its program wake each other hundreds of times a run, which costs less on one core than across two.
// A program may start threads or jobs by the number of its cores, so one that asks about them is given all back first.
import type { Seat } from '../node/stepping/protocol.ts';
import { NR, pin, syscall } from './kernel.ts';

const MASK_BYTES = 128;
const all = pin(MASK_BYTES);
const mask = pin(MASK_BYTES);
syscall(NR.getAffinity, 0, MASK_BYTES, all.address);
const cores = Array.from({ length: 8 * MASK_BYTES }, (_, core) => core).filter(
  (core) => all.readUInt8(core >> 3) & (1 << (core & 7)),
);

export const AFFINITY_CALLS: readonly number[] = [NR.getAffinity, NR.setAffinity];
export const SHOWS_CORES = /^\/proc\/\d+(\/task\/\d+)?\/status$/;

let core: number | undefined;
let hasMoved = false;

function moveTo(wanted: number | undefined): void {
  if (wanted === core) return;
  [core, hasMoved] = [wanted, true];
  if (core === undefined) all.copy(mask);
  else mask.fill(0).writeUInt8(1 << (core & 7), core >> 3);
  bringAlong(0);
}

/** Keeps this thread to the seat's core, or frees it. It stays free if it may use more cores than there are seats. */
export function takeSeat(seat: Seat | undefined): void {
  moveTo(seat?.of === cores.length ? cores[seat.index] : undefined);
}

/** `pid` is then where this thread is, and so are the children that it goes on to make. */
export function bringAlong(pid: number): void {
  if (hasMoved) syscall(NR.setAffinity, pid, MASK_BYTES, mask.address);
}

/** Until the next seat is taken. Only the first call moves `threads`, so what they then choose for themselves stays. */
export function giveUpSeat(threads: Iterable<number>): void {
  if (core === undefined) return;
  moveTo(undefined);
  for (const tid of threads) bringAlong(tid);
}

/** What `action` starts has every core. */
export function unseated<T>(action: () => T): T {
  const seat = core;
  moveTo(undefined);
  try {
    return action();
  } finally {
    moveTo(seat);
  }
}
