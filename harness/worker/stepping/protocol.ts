// What the explorer and a worker say to each other while the worker is held at its gate.

export type BeginName = 'acquire' | 'renew' | 'release' | 'timer' | 'check' | 'write' | 'skip';

export interface PlayOptions {
  /** The virtual clock's first reading. Without it clocks are real, and calls are recorded with their source lines. */
  virtualStartMs?: number;
  /** Somebody else's code: it gets one hold elsewhere first, and is watched for ways round node:fs. */
  foreign: boolean;
}

/** The step before which a worker is held. */
export type NextStep =
  | { kind: 'begin'; name: BeginName; waitMs?: number }
  | {
      kind: 'fs' | 'probe' | 'custom';
      name: string;
      /** Masked, for people. */
      path: string;
      /** The paths that it names, relative to the trial's directory. None for a call on a descriptor. */
      names: string[];
      /** For an open. */
      creates?: boolean;
      truncates?: boolean;
      /** For a probe. */
      pid?: number;
      origin?: string;
    };

/** A worker's note on reaching its gate: how the last step went, and what comes next. */
export interface Arrival {
  result?: string;
  /** It read a clock, or a file's times, since the last gate. */
  timed?: boolean;
  pid?: number;
  next: NextStep;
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

export type Order =
  /** Takes the step, or with `skip` leaves out the update of the resource. */
  | { do: 'go' | 'skip'; epochs?: Epoch[] }
  /** Finishes unheld, releases, and answers the task. */
  | { do: 'end' }
  /** These three are answered by a note, and leave the worker where it is. */
  | { do: 'tick' | 'save' }
  | { do: 'restore'; entries: SavedEntry[] };

export interface Parting {
  clean: boolean;
  /** A way round node:fs that the lock was seen to have. */
  hidden?: 'addon' | 'child' | 'network';
}
