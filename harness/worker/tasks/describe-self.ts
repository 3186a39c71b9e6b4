import { homedir, tmpdir, uptime } from 'node:os';
import { now } from '../../support/clock.ts';
import { canListChildren, listDescendants, readProc } from '../../support/process-tree.ts';
import type { Session } from '../session.ts';

export interface SelfFacts {
  /** Its own, and then those of all that it has started. */
  pids: number[];
  /** False where `pids` may lack some. */
  seesChildren: boolean;
  /** That of the process which made its pid namespace, as the namespace outside numbers it. */
  outerPid?: string;
  uid?: number;
  utcOffset: number;
  locale?: string;
  home: string;
  temporary: string;
  cwd: string;
  dir: string;
  /** The kernel's, if it has one. */
  bootId: string;
  wallMs: number;
  uptimeSeconds: number;
  /** On the clock by which its reports are timed. */
  readingMs: number;
}

/** Its surroundings as it finds them, for an experiment to prove that they are as it meant them. */
export default function describeSelf({ context }: Session): SelfFacts {
  const seesChildren = canListChildren();
  return {
    pids: [process.pid, ...(seesChildren ? listDescendants(process.pid) : [])],
    seesChildren,
    outerPid: process.env.LOCKRACE_OUTER_PID,
    uid: process.getuid?.(),
    utcOffset: new Date().getTimezoneOffset(),
    locale: process.env.LC_ALL ?? process.env.LANG,
    home: homedir(),
    temporary: tmpdir(),
    cwd: process.cwd(),
    dir: context.dir,
    bootId: readProc('sys', 'kernel/random/boot_id').trim(),
    wallMs: Date.now(),
    uptimeSeconds: uptime(),
    readingMs: now(),
  };
}
