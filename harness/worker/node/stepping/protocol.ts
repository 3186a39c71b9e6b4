// What the runner and a worker say to each other while the worker is held at its gate.
import type { Decision, StepResult, Stop } from '../../../calls/held-contender.ts';
import type { Sighting } from '../../../calls/sightings.ts';

export type Draws = 'seeded' | 'lowest' | 'highest';

/** The first readings of the virtual clocks. */
export interface ClockStart {
  wallMs: number;
  monotonicMs: number;
}

export interface LoopOptions {
  /** Without it clocks are real, and calls are recorded with their paths and source lines. */
  clockStart?: ClockStart;
  /** Its place among the contenders, which seeds its draws. */
  rank: number;
  draws: Draws;
  /** It will not be asked for more attempts or holds than these, and then ends unasked, which spares waking it. */
  most?: { attempts?: number; holds?: number };
  /** Somebody else's code: what it leaves behind in the process is counted. */
  isForeign: boolean;
  /** It first gets one hold elsewhere, unless it has had one. */
  warmsUp: boolean;
  /** Of calls that are under way at once, the last starts first; and a release does not wait for those before it. */
  reversesCalls: boolean;
  /** It follows a trace without ranks. There, the only timer to fire unawaited is the heartbeat of a hold without `renew`. */
  isUnranked: boolean;
}

/** A worker's note on reaching its gate: how the last step went, and what comes next. */
export interface Arrival {
  result?: string;
  timed?: StepResult['timed'];
  next: Stop;
  /** It does not wait there, but ends. */
  ends?: boolean;
}

/** `answer` is to an errand. */
export type GateNote = Arrival | { sighting: Sighting } | { answer: unknown };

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
export type Errand = { do: 'tick' | 'save' } | { do: 'restore'; entries: SavedEntry[] };

/** An empty line stands for a plain `run`. */
export type Order =
  | (Decision & { epochs?: Epoch[]; runsOn?: boolean })
  /** Opens the gate for good. Under the explorer the contender then releases and leaves. */
  | { do: 'resume' }
  | Errand;
