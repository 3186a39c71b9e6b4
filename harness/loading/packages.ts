// Finds what the user has installed, without loading it.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

export interface InstalledPackage {
  folder: string;
  version?: string;
}

/** `path` in `folder`, or in the nearest folder above it that has one. */
function findUpwards(folder: string, path: string): string | undefined {
  if (existsSync(join(folder, path))) return join(folder, path);
  return dirname(folder) === folder ? undefined : findUpwards(dirname(folder), path);
}

function readField(manifest: string | undefined, field: string): string | undefined {
  try {
    const value: unknown = manifest && JSON.parse(readFileSync(manifest, 'utf8').replace(/^\uFEFF/, ''))[field];
    return typeof value === 'string' ? value : undefined;
  } catch {
    return undefined; // Node says what is wrong with the file when it loads the package
  }
}

/** The package that a module in `folder` would get by this name. */
export function findPackage(name: string, folder: string): InstalledPackage | undefined {
  const manifest = findUpwards(folder, join('node_modules', name, 'package.json'));
  return manifest ? { folder: realpathSync(dirname(manifest)), version: readField(manifest, 'version') } : undefined;
}

/** Whether Node's rules make this file an ES module, whatever its syntax. */
export function isDeclaredEsm(file: string): boolean {
  if (/\.[cm][jt]s$/.test(file)) return /\.m[jt]s$/.test(file);
  return readField(findUpwards(dirname(file), 'package.json'), 'type') === 'module';
}
