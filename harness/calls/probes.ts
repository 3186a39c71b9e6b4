// A probe is taken to depend only on who is alive. One that reads a file under /proc/PID may learn more.
import type { SightingKind } from './sightings.ts';

const DETAIL = /^\/proc\/\d+\/(?:task\/\d+\/)?([^/]+)/;
/** These follow opens and closes, which change nothing else and so are not put in every order. */
const OPEN_FILES = ['fd', 'fdinfo', 'cwd', 'maps', 'smaps', 'map_files'];

/** For a path under another process's folder in /proc. */
export function classifyProbe(path: string): SightingKind | undefined {
  const name = DETAIL.exec(path)?.[1];
  if (name === undefined) return undefined;
  return OPEN_FILES.includes(name) ? 'open files' : 'process details';
}
