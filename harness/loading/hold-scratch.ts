// Where the scripts that `{hold}` stands for are kept.
import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { entrust } from '../hosts/reaper.ts';
import { HarnessError } from '../support/errors.ts';
import { canKeepHold } from '../worker/program/hold-script.ts';
import { scratchFolder } from './compile.ts';

const USUAL_PLACES = ['/tmp', '/var/tmp', '/dev/shm'];

let found: string | undefined;

function find(): string {
  if (canKeepHold(scratchFolder())) return scratchFolder();
  const parent = USUAL_PLACES.find(canKeepHold);
  if (!parent) {
    throw new HarnessError(
      `{hold} cannot be run from ${tmpdir()}; set TMPDIR to a folder with a plain name, on a mount without noexec`,
    );
  }
  const folder = realpathSync(mkdtempSync(join(parent, 'lockrace-holds-')));
  entrust(folder);
  return folder;
}

/** It goes when this process ends. */
export function holdScratch(): string {
  return (found ??= find());
}
