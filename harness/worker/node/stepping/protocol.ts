// What the runner and a worker say to each other while the worker is held at its gate.
import type { Call, Op } from '../../../calls/call.ts';
import { type Decision, RUN, type StepResult, type Stop } from '../../../calls/held-contender.ts';
import type { Sighting } from '../../../calls/sightings.ts';
import type { Phase } from '../../../history/events.ts';
import type { ScriptOrder } from '../../program/parts.ts';

export type Draws = 'seeded' | 'lowest' | 'highest';

/** The first readings of the virtual clocks. */
export interface ClockStart {
  wallMs: number;
  monotonicMs: number;
}

/** One core of its own, for a traced schedule that runs while every other core has one too. */
export interface Seat {
  index: number;
  of: number;
}

export interface LoopOptions {
  /** Without it clocks are real. */
  clockStart?: ClockStart;
  /** Calls are recorded with their paths and source lines, and reports are timed for the judge. */
  isReplay: boolean;
  /** For a lock under the tracer: the looks that are no steps, and whether closing a file matters to other hosts. */
  quiet?: readonly string[];
  hasCaches?: boolean;
  seat?: Seat;
  /** Its place among the contenders, which seeds its draws. */
  rank: number;
  draws: Draws;
  /** It will not be asked for more attempts or holds than these, and then ends unasked, which spares waking it. */
  most?: { attempts?: number; holds?: number };
  /** After so many attempts, timers that are too long to be steps fire before each. In a replay, only once they are due. */
  longTimersAfter?: number;
  /** Somebody else's code: what it leaves behind in the process is counted. */
  isForeign: boolean;
  /** It first gets one hold elsewhere, unless it has had one. */
  warmsUp: boolean;
  /** Of calls that are under way at once, the last starts first; and a release does not wait for those before it. */
  reversesCalls: boolean;
  /** Its watchers' events come before each asynchronous call returns, and not only while it sleeps. */
  hearsEarly?: boolean;
  /** It follows a trace without ranks. There, the only timer to fire unawaited is the heartbeat of a hold without `renew`. */
  isUnranked: boolean;
}

/** A worker's note on reaching its gate: how the last step went, and what comes next. */
export interface Arrival {
  result?: string;
  timed?: StepResult['timed'];
  sleptMs?: number;
  next: Stop;
  /** It does not wait there, but ends. */
  ends?: boolean;
  /** In a replay under the virtual clock: how far pauses and its own sleeps have moved that. */
  clockMs?: number;
}

/** An arrival before a call, as most are. A list, since its names would be most of the cost of writing and reading it. */
type PackedArrival = [
  result: string | null,
  timed: Arrival['timed'] | null,
  phase: Phase,
  index: number,
  op: Op,
  name: string,
  paths: string[],
  rest?: Partial<Call>,
];

/** `answer` is to an errand. */
export type GateNote = Arrival | { sighting: Sighting } | { answer: unknown };

export type PackedNote = PackedArrival | [GateNote];

export function packNote(note: GateNote): PackedNote {
  if (!('next' in note)) return [note];
  const { result = null, timed = null, next } = note;
  if (next.at !== 'call' || note.clockMs !== undefined || note.sleptMs) return [note];
  const { op, name, paths, label, creates, truncates, pid, source } = next.call;
  const packed: PackedArrival = [result, timed, next.phase, next.index, op, name, paths];
  const isPlain = label === '*' && creates === undefined && pid === undefined && source === undefined;
  if (!isPlain) packed.push({ label, creates, truncates, pid, source });
  return packed;
}

export function unpackNote(packed: PackedNote): GateNote {
  if (packed.length === 1) return packed[0];
  const { label = '*', creates, truncates, pid, source } = packed[7] ?? {};
  const call = { op: packed[4], name: packed[5], label, paths: packed[6], creates, truncates, pid, source };
  const next = { at: 'call', thread: 0, call, phase: packed[2], index: packed[3] } as const;
  return { result: packed[0] ?? undefined, timed: packed[1] ?? undefined, next };
}

/** A stretch of virtual time in which the clock stands still. */
export interface Epoch {
  /** Since the first reading. */
  atMs: number;
  /** The last real file time that belongs to it. The current epoch has none. */
  untilMs?: number;
}

export interface SavedEntry {
  path: string;
  type: 'directory' | 'file' | 'symlink' | 'link';
  /** A file's bytes in base64, or the target of a link. */
  content: string;
  mode: number;
  /** Only if the lock set it. */
  mtimeMs?: number;
}

/** Answered by a note. The worker stays where it is. */
export type Errand =
  | { do: 'tick' | 'save' }
  | { do: 'restore'; entries: SavedEntry[] }
  /** For a lock under the tracer. */
  | { do: 'kill' }
  | { do: 'script'; order: ScriptOrder };

export type Order =
  | (Decision & { epochs?: Epoch[]; runsOn?: boolean })
  /** Opens the gate for good. Under the explorer the contender then releases and leaves. */
  | { do: 'resume' }
  | Errand;

export const RUN_ON: Order = { do: 'run', runsOn: true };

/** The lines that stand for the commonest orders. Any other is JSON. */
export const SHORT_ORDERS = new Map<string, Order>([
  ['', RUN],
  ['+', RUN_ON],
]);
