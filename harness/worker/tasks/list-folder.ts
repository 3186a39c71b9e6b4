import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { oneLine } from '../../support/errors.ts';
import { shortenPath } from '../describe.ts';
import { unseen } from '../node/intercept/steps.ts';
import type { Session } from '../session.ts';

const MAX_ENTRIES = 5;
const MAX_DEPTH = 3;

function* walk(path: string, depth: number): Generator<[path: string, remark: string]> {
  const stats = lstatSync(path);
  const names = stats.isDirectory() && depth < MAX_DEPTH ? readdirSync(path).sort() : undefined;
  for (const name of names ?? []) yield* walk(join(path, name), depth + 1);
  if (!names) yield [path, stats.isFile() && stats.size === 0 ? ' (an empty file)' : ''];
  else if (names.length === 0 && depth > 0) yield [path, ' (an empty folder)'];
}

/** The first few things in the lock's folder, for a person who wants to know why it is wedged. */
export default function listFolder({ context }: Session): string[] {
  const found: string[] = [];
  unseen(() => {
    try {
      for (const [path, remark] of walk(context.dir, 0)) {
        if (found.push(oneLine(shortenPath(path, context), 60) + remark) === MAX_ENTRIES) return;
      }
    } catch {
      // Something is still changing it. What was seen until then is true all the same.
    }
  });
  return found;
}
