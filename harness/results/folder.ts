// A run's folder: claimed without overwriting anything, and written so that every file in it is whole.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { causeOf, codeOf, HarnessError, UsageError } from '../support/errors.ts';
import type { Manifest } from './manifest.ts';

const MANIFEST = 'manifest.json';
const RESERVE = '.reserve';
/** Given up when the disk fills, so that the summary and the manifest can still say what happened. */
const RESERVE_BYTES = 64 * 1024;

/** Node's recursive mkdir never returns for some paths, such as those under /proc. */
export function makeFolder(path: string, mayExist: boolean): void {
  try {
    mkdirSync(path);
  } catch (error) {
    if (codeOf(error) === 'EEXIST' && mayExist) return;
    if (codeOf(error) !== 'ENOENT' || dirname(path) === path) throw error;
    makeFolder(dirname(path), true);
    mkdirSync(path);
  }
}

function makeNewFolder(): string {
  const stamp = new Date().toISOString().slice(0, 19).replace('T', '_').replaceAll(':', '-');
  for (let copy = 1; ; copy++) {
    const path = join(process.env.LOCKRACE_RESULTS ?? 'results', copy === 1 ? stamp : `${stamp}_${copy}`);
    try {
      makeFolder(path, false);
      return path;
    } catch (error) {
      if (codeOf(error) !== 'EEXIST') throw error;
    }
  }
}

function formatManifest(manifest: Manifest): string {
  return `${JSON.stringify(manifest, null, 2)}\n`;
}

function refuseOut(out: string | undefined, error: unknown): UsageError {
  if (error instanceof UsageError) return error;
  return new UsageError(
    `cannot write to ${out === undefined ? 'the results folder' : `--out ${out}`}: ${causeOf(error)}`,
  );
}

/** Throws a UsageError if `out` is already in use. */
export function requireFree(out: string | undefined): void {
  try {
    if (out === undefined || !existsSync(out) || readdirSync(out).length === 0) return;
  } catch (error) {
    throw refuseOut(out, error);
  }
  const hint = existsSync(join(out, MANIFEST)) ? '; `lockrace resume` continues one' : '';
  throw new UsageError(`--out ${out} is not empty, and no run is overwritten${hint}`);
}

function create(out: string | undefined, manifest: Manifest): string {
  try {
    const path = out ?? makeNewFolder();
    makeFolder(path, true);
    requireFree(path);
    writeFileSync(join(path, MANIFEST), formatManifest(manifest), { flag: 'wx' });
    writeFileSync(join(path, RESERVE), Buffer.alloc(RESERVE_BYTES));
    return path;
  } catch (error) {
    throw refuseOut(out, error);
  }
}

export class RunFolder {
  readonly path: string;
  readonly manifest: Manifest;

  /** `out` is exactly the folder, and may exist if it is empty. Without it, a new one is made under results/. */
  constructor(out: string | undefined, manifest: Manifest, locate: typeof create = create) {
    this.manifest = manifest;
    this.path = locate(out, manifest);
  }

  /** One that is there already. Its path is made absolute, since a resumed run may move to its working folder. */
  static reopen(dir: string, manifest: Manifest): RunFolder {
    return new RunFolder(dir, manifest, () => resolve(dir));
  }

  /** Marks the run as under way. */
  begin(changes: Partial<Manifest>): void {
    Object.assign(this.manifest, changes, { status: 'partial', stoppedBy: undefined, finishedAt: undefined });
    this.saving(
      () =>
        existsSync(join(this.path, RESERVE)) || writeFileSync(join(this.path, RESERVE), Buffer.alloc(RESERVE_BYTES)),
    );
    this.saveManifest();
  }

  /** Runs `write`, and turns its failure into a plain error. */
  saving<T>(write: () => T): T {
    try {
      return write();
    } catch (error) {
      throw new HarnessError(`cannot save results in ${this.path}: ${causeOf(error)}`);
    }
  }

  /** Writes or replaces a file, by a path relative to the folder. A reader sees the old text or the new, never a part. */
  write(name: string, content: string | Uint8Array): void {
    const path = join(this.path, name);
    this.saving(() => {
      try {
        if (!existsSync(dirname(path))) makeFolder(dirname(path), true);
        writeFileSync(`${path}.tmp`, content);
        renameSync(`${path}.tmp`, path);
      } catch (error) {
        rmSync(`${path}.tmp`, { force: true });
        throw error;
      }
    });
  }

  saveManifest(): void {
    this.write(MANIFEST, formatManifest(this.manifest));
  }

  /** Marks the run complete, or with `stoppedBy` partial. `lastWrites` can count on a little free space. */
  finish(stoppedBy: string | undefined, lastWrites: () => void = (): void => {}): void {
    rmSync(join(this.path, RESERVE), { force: true });
    lastWrites();
    const status = stoppedBy === undefined ? 'complete' : 'partial';
    Object.assign(this.manifest, { status, stoppedBy, finishedAt: new Date().toISOString() });
    this.saveManifest();
  }
}
