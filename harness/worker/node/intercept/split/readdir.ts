// Recursive readdir, in the order of Node's own.
import type { Dirent, Stats } from 'node:fs';
import { join, relative } from 'node:path';
import type { Options } from './arguments.ts';
import { attempt, call, type Program, type Style } from './program.ts';
import { runningNode } from './running-node.ts';

type Entry = string | Dirent;

export function* listTree(root: string, { encoding, withFileTypes }: Options, style: Style): Program<Entry[]> {
  const list = (folder: string): Program<Entry[]> => call('readdir', folder, { encoding, withFileTypes });
  const followsLinks = style !== 'promise' && runningNode.hasNewRecursiveReaddir();
  const found: Entry[] = [];
  const pending: { folder: string; entries?: Entry[] }[] = [{ folder: root }];
  // The promise style lists a folder on finding it, and goes into the latest first.
  for (let next = pending.pop(); next; next = style === 'promise' ? pending.pop() : pending.shift()) {
    for (const entry of next.entries ?? (yield* list(next.folder))) {
      const isName = typeof entry === 'string';
      const path = join(next.folder, isName ? entry : entry.name);
      found.push(isName ? relative(root, path) : entry);
      let isFolder = !isName && entry.isDirectory();
      if (!isFolder && (isName || followsLinks)) {
        isFolder = (yield* attempt(call<Stats>('stat', path))).value?.isDirectory() ?? false;
      }
      if (isFolder) pending.push({ folder: path, entries: style === 'promise' ? yield* list(path) : undefined });
    }
  }
  return found;
}
