// A lock or an experiment that the user names by its path.
import { realpathSync, statSync } from 'node:fs';
import { LoadFailed } from '../run/pool.ts';
import { causeOf, UsageError } from '../support/errors.ts';
import { compileModule, TYPESCRIPT } from './compile.ts';

export interface UserFile {
  source: string;
  /** JavaScript that Node can load: the source itself, unless that is TypeScript. */
  module: string;
}

export function looksLikePath(spec: string): boolean {
  return /[/\\]|\.[cm]?[jt]s$/i.test(spec);
}

/** Runs `load`, and turns a module's failure to compile or load into one line about `what`. */
export async function refusing<T>(what: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (error) {
    throw error instanceof LoadFailed
      ? new UsageError(`cannot use ${what}: ${error.message}`, { cause: error })
      : error;
  }
}

function locate(path: string): string {
  try {
    if (statSync(path).isFile()) return realpathSync(path);
  } catch (error) {
    throw new LoadFailed(causeOf(error));
  }
  throw new LoadFailed('it is not a file');
}

export async function prepareUserFile(path: string): Promise<UserFile> {
  const source = locate(path);
  return { source, module: TYPESCRIPT.test(source) ? await compileModule(source) : source };
}
