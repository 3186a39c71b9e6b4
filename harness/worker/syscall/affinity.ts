// A tracer and its program wake each other hundreds of times a run, which costs less on one core than across two.
// The program is still told of every core, since it may start threads or jobs by their number.
import type { Seat } from '../node/stepping/protocol.ts';
import { NR, pin, syscall } from './kernel.ts';
import { peek, poke } from './memory.ts';
import { registers } from './registers.ts';

const MASK_BYTES = 128;
const all = pin(MASK_BYTES);
const mask = pin(MASK_BYTES);
syscall(NR.getAffinity, 0, MASK_BYTES, all.address);
const cores = Array.from({ length: 8 * MASK_BYTES }, (_, core) => core).filter(
  (core) => all.readUInt8(core >> 3) & (1 << (core & 7)),
);

let core: number | undefined;
let hasMoved = false;

/** Keeps this thread to the seat's core, or frees it. It stays free if it may use more cores than there are seats. */
export function takeSeat(seat: Seat | undefined): void {
  const wanted = seat?.of === cores.length ? cores[seat.index] : undefined;
  if (wanted === core) return;
  [core, hasMoved] = [wanted, true];
  if (core === undefined) all.copy(mask);
  else mask.fill(0).writeUInt8(1 << (core & 7), core >> 3);
  bringAlong(0);
}

/** `pid` is then where this thread is, and so are the children that it goes on to make. */
export function bringAlong(pid: number): void {
  if (hasMoved) syscall(NR.setAffinity, pid, MASK_BYTES, mask.address);
}

/** Call as sched_getaffinity returns `bytes`. A choice of the program's own is left as it is. */
export function hideSeat(tid: number, bytes: number): void {
  const [address, length] = [registers.word(2), Math.min(bytes, MASK_BYTES)];
  if (core === undefined || length <= 0 || !peek(tid, address, length).equals(mask.subarray(0, length))) return;
  poke(tid, address, all.subarray(0, length));
}
