// --setup runs on the real clock. The file times that it sets, as with `touch -d`, keep their ages on the virtual one.
import fs from 'node:fs';
import { listTree } from './snapshot.ts';

/** A file's time that is further than this from its last change was set, and not stamped. */
const STAMPED_WITHIN_MS = 1000;
/** An older time may be a fixed date, and moving it could bring it near the real clock, where it would pass for a stamp. */
const OLDEST_MOVED_MS = 28 * 24 * 60 * 60_000;

function listFiles(dir: string): [path: string, stats: fs.Stats][] {
  try {
    return listTree(dir).map((path) => [`${dir}/${path}`, fs.lstatSync(`${dir}/${path}`)]);
  } catch {
    // A folder may be closed, and that is no failure of --setup's.
    return [];
  }
}

export function moveSetTimes(dir: string, virtualMs: number): void {
  const files = listFiles(dir);
  // By the filesystem's own clock, which may be a server's.
  const realMs = files.reduce((latest, [, { ctimeMs }]) => Math.max(latest, ctimeMs), 0);
  for (const [path, { mtimeMs, ctimeMs }] of files) {
    if (Math.abs(mtimeMs - ctimeMs) <= STAMPED_WITHIN_MS || realMs - mtimeMs > OLDEST_MOVED_MS) continue;
    const moved = new Date(virtualMs + mtimeMs - realMs);
    fs.lutimesSync(path, moved, moved);
  }
}
