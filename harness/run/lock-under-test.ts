import type { LockInfo } from '../worker/protocol.ts';
import type { Sources } from './modules/fingerprint.ts';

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
  /** Ours, in plain node:fs: it leaves a process as it found it, and has no threshold besides the lease. */
  sharesWorkers: boolean;
  /** The lock is another program's. Signals reach it, but nothing that the worker does to its own calls or clock. */
  external?: boolean;
  /** Why it cannot be tested here at all. Its trials are then `unsupported`. */
  unsupported?: string;
}

/** Only our own locks do: a library may hook the whole process. */
export function canShareWorkers(a: LockUnderTest, b: LockUnderTest): boolean {
  return a === b || (a.sharesWorkers && b.sharesWorkers);
}

/** One of the locks that come with lockrace. */
export interface LockEntry {
  name: string;
  module: string;
}
