/** A lock module's default export. It needs `tryAcquire` or `acquire`; given both, `tryAcquire` is used. */
export interface Lock {
  name: string;
  /** One line, for `lockrace list`. */
  description?: string;
  /** The npm package or server that it drives. Its thresholds and side effects are then taken to be unknown. */
  library?: string;
  /** Of the library under test; recorded with the results. */
  version?: string;
  /** A lease: a silent holder may be displaced after `leaseMs`. */
  expires?: boolean;
  /** `leaseMs` is raised to this, and recorded as raised. */
  minLeaseMs?: number;
  /** One attempt. The worker repeats it every `watchMs`. */
  tryAcquire?(context: Context): Promise<Hold | null>;
  /** The lock waits by itself. It may ignore `context.signal`. */
  acquire?(context: Context): Promise<Hold>;
}

export interface Hold {
  release(): void | Promise<void>;
  /** Called every `renewMs`; false means lost. */
  renew?(): Promise<boolean>;
  /** A fencing token. */
  token?: number;
}

export interface HostIdentity {
  machineId: string;
  bootId: string;
}

export interface Context {
  /** A fresh, empty directory for this trial. */
  dir: string;
  /** `dir + '/lock'`; nothing is there yet. */
  path: string;
  /** Unique to this contender. */
  id: string;
  leaseMs: number;
  renewMs: number;
  watchMs: number;
  /** Read the host's identity here, so that experiments can vary it. */
  host: HostIdentity;
  /** From `--lock-option KEY=VALUE`. */
  options: Record<string, string>;
  /** Aborted when this contender's part in the trial is over. */
  signal: AbortSignal;
  /** A lock that renews by itself calls this when it learns that it was displaced. */
  lost(): void;
  /** A lock that waits by itself may call this once its place in line is fixed. Fairness is measured only if it does. */
  queued(): void;
  /** Makes a call that bypasses node:fs visible as a step. */
  step<T>(name: string, call: () => T): T;
}
