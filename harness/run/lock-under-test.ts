import type { Service, SetUpContext } from '../../locks/support/contract.ts';
import type { Site } from '../hosts/host.ts';
import type { LockInfo } from '../worker/protocol.ts';
import type { TracedSpec } from '../worker/traced/traced-lock.ts';

export interface Sources {
  /** JavaScript or TypeScript. Whatever it imports counts too, packages included. */
  module?: string;
  files?: string[];
  /** Files that may be code, or may be written to by the lock. */
  data?: string[];
  /** A command, which may hold the whole of its script. */
  text?: string;
}

/** What we may take for granted of a lock. Of somebody else's code, nothing. */
export interface Knowledge {
  /** It leaves a process as it found it, so a used worker is as good as a fresh one. */
  keepsNoState: boolean;
  /** It has no threshold for staleness besides the lease. */
  hasNoThreshold: boolean;
  /** It learns which host it is on from `context.host` alone. */
  asksContextForHost: boolean;
  /** It uses nothing that the explorer cannot hold, unless within `context.step`. */
  staysInSight: boolean;
}

export const UNKNOWN: Knowledge = {
  keepsNoState: false,
  hasNoThreshold: false,
  asksContextForHost: false,
  staysInSight: false,
};
/** One of ours that drives no library. */
export const OUR_OWN: Knowledge = {
  keepsNoState: true,
  hasNoThreshold: true,
  asksContextForHost: true,
  staysInSight: true,
};

/** A lock that has been found and checked against the contract. */
export interface LockUnderTest {
  /** As the user would name it on the command line. */
  spec: string;
  /** The absolute path of the JavaScript that workers load. */
  module: string;
  sources: Sources;
  info: LockInfo;
  /** Becomes `context.options`. */
  options: Record<string, string>;
  known: Knowledge;
  /** The lock is another program's. Signals reach it, but nothing that the worker does to its own calls or clock. */
  external?: boolean;
  /** For an `exec:` command. `setup` and `invariant` are as the user gave them. Alone, it went on for `tailMs` after its hold. */
  exec?: { setup?: string; invariant?: string; hasNoHold?: boolean; isOneShot?: boolean; tailMs?: number };
  /** Its lease is this, whatever is asked for. */
  fixedLeaseMs?: number;
  /** How the tracer would run it, if it can. */
  traceable?: TracedSpec;
  /** `module` runs it under the tracer. */
  isTraced?: boolean;
  /** Why it cannot work at all. Its module then throws this. */
  failure?: string;
  /** Why it cannot be tested here at all. Its trials are then `unsupported`. */
  unsupported?: string;
}

export const ONE_SHOT =
  'after one whole run the command never gets as far again: either it has nothing left to do, or it never frees its lock';

/** A lock as trials meet it. */
export interface ReadyLock extends LockUnderTest {
  service?: Service;
  /** The leases that its store grants, by those asked for. */
  grantedLeases?: ReadonlyMap<number, number>;
  /** A place for servers of a trial's own. Close it when the trial ends. */
  openServers?(): SetUpContext & { close(): Promise<void> };
}

/** A host on another kernel has a loopback of its own, where the same port may be somebody else's. */
export function findOutOfReach(lock: ReadyLock, site: Site): string | undefined {
  const far = lock.service?.onLoopback && site.hosts.find(({ clock }) => !clock.shared);
  return far ? `its server listens on this machine's loopback, which the host ${far.name} cannot reach` : undefined;
}

/** Whether it may act on an age other than its lease. A store that says which lease it grants does not. */
export function mayHaveThreshold({ known, service }: ReadyLock): boolean {
  return !known.hasNoThreshold && !service?.grantLease;
}

/** A library may hook the whole process. */
export function canShareWorkers(a: LockUnderTest, b: LockUnderTest): boolean {
  return a === b || (a.known.keepsNoState && b.known.keepsNoState);
}

/** Whether that is so of its workers. A program's code runs in processes of its own. */
export function loadsOnlyOurCode({ known, external, isTraced }: LockUnderTest): boolean {
  return known.keepsNoState || external === true || isTraced === true;
}

export function clockTickMs({ info, options }: LockUnderTest): number {
  const ticks = Object.entries(options).map(([key, value]) => info.clockTicksMs?.[`${key}=${value}`] ?? 0);
  return Math.max(0, ...ticks);
}

/** One of the locks that come with lockrace. */
export interface LockEntry {
  name: string;
  module: string;
  /** It drives the npm package of its name, and cannot be loaded without it. */
  isAdapter?: boolean;
}
