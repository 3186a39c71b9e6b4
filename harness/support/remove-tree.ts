// Removes a folder that a lock has had to itself, and may have closed to its own user.
import { chmodSync, lstatSync, readdirSync, rmSync } from 'node:fs';

const REMOVAL = { recursive: true, force: true, maxRetries: 5 };

/** By bytes, since a name need not be text. Symbolic links are not followed. */
function openFolders(path: Buffer): void {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  chmodSync(path, 0o700);
  for (const name of readdirSync(path, 'buffer')) openFolders(Buffer.concat([path, Buffer.from('/'), name]));
}

export function removeTree(folder: string): void {
  try {
    rmSync(folder, REMOVAL);
  } catch {
    openFolders(Buffer.from(folder));
    rmSync(folder, REMOVAL);
  }
}
