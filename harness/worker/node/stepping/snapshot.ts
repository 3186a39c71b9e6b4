// What a dead holder left behind, copied so that a search need not kill a new one for every schedule.
import fs from 'node:fs';
import { basename } from 'node:path';
import type { SavedEntry } from './protocol.ts';
import { isStamped } from './virtual-clock.ts';

/** More would take longer to send than to make again. */
const MAX_BYTES = 2 ** 21;

/** Node's recursive listing would follow symbolic links. A folder comes before what is in it. */
export function listTree(dir: string, prefix = ''): string[] {
  return fs.readdirSync(`${dir}/${prefix}`).flatMap((name) => {
    const path = prefix + name;
    return fs.lstatSync(`${dir}/${path}`).isDirectory() ? [path, ...listTree(dir, `${path}/`)] : [path];
  });
}

function readTree(dir: string, id: string): SavedEntry[] | undefined {
  const entries: SavedEntry[] = [];
  const inodes = new Map<bigint, string>();
  let text = '';
  let bytes = 0;
  for (const path of listTree(dir)) {
    const full = `${dir}/${path}`;
    const stats = fs.lstatSync(full);
    if ((bytes += stats.size) > MAX_BYTES) return undefined;
    const common = { path, mode: stats.mode, mtimeMs: isStamped(stats.mtimeMs) ? undefined : stats.mtimeMs };
    // On Windows a file's number can be too large for a double to tell it from its neighbour's.
    const { ino } = fs.lstatSync(full, { bigint: true });
    const twin = inodes.get(ino);
    inodes.set(ino, path);
    if (twin !== undefined) entries.push({ ...common, type: 'link', content: twin });
    else if (stats.isDirectory()) entries.push({ ...common, type: 'directory', content: '' });
    else if (stats.isSymbolicLink()) entries.push({ ...common, type: 'symlink', content: fs.readlinkSync(full) });
    else if (stats.isFile()) entries.push({ ...common, type: 'file', content: fs.readFileSync(full, 'base64') });
    else return undefined;
    const { type, content } = entries.at(-1) as SavedEntry;
    text += `\n${path}\n${type === 'file' ? Buffer.from(content, 'base64').toString('latin1') : content}`;
  }
  text = text.replaceAll(id, '');
  const isTied =
    text.includes(basename(dir)) || [...inodes.keys()].some((ino) => new RegExp(`\\b${ino}\\b`).test(text));
  return isTied ? undefined : entries;
}

/** Undefined if a copy would not mean the same: the lock has written down its directory's name or an inode number. */
export function saveTree(dir: string, id: string): SavedEntry[] | undefined {
  try {
    return readTree(dir, id);
  } catch {
    // A lock may leave a file that nobody can read, or a name that is not text. That is no error of the lock's.
    return undefined;
  }
}

export function restoreTree(dir: string, entries: readonly SavedEntry[]): void {
  for (const { path, type, content } of entries) {
    const full = `${dir}/${path}`;
    // The lock's connect() may have made it.
    if (type === 'directory') fs.mkdirSync(full, { recursive: true });
    else if (type === 'file') fs.writeFileSync(full, content, 'base64');
    else if (type === 'symlink') fs.symlinkSync(content, full);
    else fs.linkSync(`${dir}/${content}`, full);
  }
  // Last, and from the inside out: a folder may be read-only.
  for (const { path, type, mode, mtimeMs } of entries.toReversed()) {
    if (type === 'file' || type === 'directory') fs.chmodSync(`${dir}/${path}`, mode);
    if (mtimeMs !== undefined) fs.lutimesSync(`${dir}/${path}`, new Date(mtimeMs), new Date(mtimeMs));
  }
}
