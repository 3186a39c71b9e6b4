// The seam between trials and where they run. Locks, experiments and the judge see nothing behind it.
import type { HostIdentity } from '../../locks/support/contract.ts';

export interface Exit {
  code?: number;
  signal?: string;
  /** The tail of what the process wrote to standard error. */
  stderr?: string;
  /** Set if contact was lost, so that nothing is known of how or when the process ended. */
  lost?: string;
}

export interface WorkerProcess {
  /** Sends a line to the worker's event loop. Lines sent in one tick may travel together. */
  send(line: string): void;
  /** Sends a line to a worker that is held at a call. */
  openGate(line: string): void;
  /** Reaches the worker and the processes it started. Does nothing once it has exited. */
  signal(signal: NodeJS.Signals): void;
  /** Reaches the worker alone. What it has started lives on, until the returned function is called. */
  signalAlone?(signal: NodeJS.Signals): () => void;
  /** Once it has exited: whether anything that it started still answers to its pid, even as a zombie. */
  hasSurvivors?(): boolean;
  /** Resolves once the process is reaped and its last line delivered. Rejects if it could not be started. */
  exited: Promise<Exit>;
}

export interface LaunchOptions {
  /** A program and arguments that run the worker's command, such as `unshare`. */
  wrapper?: string[];
  /** It will load no code but ours, so Node may be tuned for it. A lock's threads would inherit the flags. */
  isTuned?: boolean;
  onLine(line: string): void;
}

/** How a host's monotonic clock relates to the runner's. */
export interface HostClock {
  /** True if they are the same clock. Otherwise a reading is known only to precede the arrival of its report. */
  shared: boolean;
  /** A runner time that is certainly not after the host's `reading`. */
  earliest(reading: number): number;
  /** The host's reading at a runner time. An estimate: only for lining up starts. */
  estimate(runnerTime: number): number;
}

/** A way to launch a worker, and that worker's view of the lock directory. */
export interface Host {
  name: string;
  identity: HostIdentity;
  clock: HostClock;
  /** On a site with a clock of its own: a reading from after this call, and just before the next order is obeyed. */
  readClock?(): Promise<number | undefined>;
  launch(options: LaunchOptions): WorkerProcess;
  /** Whether it can show that nobody has `pid`, and that nearly all other pids will be given out before it is. */
  isJustFreed?(pid: number): boolean;
  /** Sees to it, if it can, that the next pid is `FIRST_DISTINCT_PID` or more. */
  passSmallPids?(): Promise<void>;
  /** Where this host sees the trial directory called `name`. */
  dirPath(name: string): string;
  /** Where this host sees a lock module of the runner's machine. */
  modulePath(path: string): string;
}

/** A host that one trial has to itself, so that a fault of the whole host touches no other trial. */
export interface SpareHost extends Host {
  /** Drops every packet to and from it, and tells nobody. Resolves once the server is shown to be out of reach. */
  cutOff(): Promise<void>;
  /** Resolves once the server is shown to be in reach again. */
  reconnect(): Promise<void>;
  /** Ends all its processes, with no word to the server. Resolves once its workers are reaped. */
  powerOff(): Promise<void>;
  /** Starts it again with empty caches. `identity` then has the same machine id and a new boot id. */
  powerOn(): Promise<void>;
  /** Reconnects or restarts it, if it needs that. */
  restore(): Promise<void>;
  /** Lets the next trial have it. */
  giveBack(): void;
}

/** Recorded in the manifest. */
export interface SiteFacts {
  /** The value of `--fs`. */
  fs: string;
  fsType: string;
  mountOptions: string;
  nfsVersion?: string;
  /** As they were given to `mount`. `mountOptions` is what the kernel made of them. */
  askedMountOptions?: string;
  kernel: string;
  /** The guest's, as `NAME=VERSION`. `--guest-kernel` asks for it again. */
  kernelPackage?: string;
  /** What ran the guest: `kvm`, `uml` or `tcg`. */
  accelerator?: string;
  /** What is not as real as it looks, in plain words. */
  simulated: string[];
}

/** For the `simulated` of a site that `takesTurns`. */
export const TAKING_TURNS = 'on one core, contenders that start together give way to each other after each call';

/** How fast a site is. Default times and deadlines follow from it. */
export interface Pace {
  leaseMs: number;
  /** Added to the default wedge deadline: how long a cache may hide a change. */
  slackMs: number;
  /** The least time after which a call that has not returned counts as hung. */
  hangMs: number;
  /** How many workers may be alive for the sake of overlapping trials. */
  workers: number;
  /** How many workers are started at once. */
  cores: number;
  /** Its workers share one core, where attempts would run one after another unless they give way to each other. */
  takesTurns?: boolean;
  /** About how long one takes to start. Only for first guesses: no deadline depends on it. */
  startMs: number;
}

/** A filesystem under test, and the hosts that share it. */
export interface Site {
  facts: SiteFacts;
  pace: Pace;
  hosts: Host[];
  /** Set if all its hosts read one clock that is not the runner's. Its histories are then kept on that clock. */
  clock?: HostClock;
  /** Set once the site has broken for good. The run then stops with it, and keeps the finished trials. */
  failure?: Error;
  makeDir(name: string): Promise<void>;
  removeDir(name: string): Promise<void>;
  /** One more host besides `hosts`, as soon as one is free. Only where hosts can be cut off and lost. */
  borrowHost?(): Promise<SpareHost>;
  /** Whether it is so slow just now that a call which has not returned says nothing about the lock. */
  isOverloaded?(): Promise<boolean>;
  /** Throws if the site itself is why a lock failed, as when its disk is full. */
  checkHealth?(): Promise<void>;
  close(): Promise<void>;
}
