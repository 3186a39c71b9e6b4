// Puts a report's files in place. It replaces an earlier report, and nothing else.
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeFolder } from '../results/folder.ts';
import { causeOf, HarnessError, UsageError } from '../support/errors.ts';
import { SIGNATURE } from './blocks.ts';

/** Lists what the last report put in charts/, so that the next can take away what it does not draw again. */
const INDEX = 'charts/.index.json';

function readIndex(out: string): string[] {
  try {
    const { files } = JSON.parse(readFileSync(join(out, INDEX), 'utf8'));
    return files.filter((name: string) => /^charts\/[\w-]+(\.\w+)+$/.test(name));
  } catch {
    return []; // then nothing in charts/ is known to be ours
  }
}

function isOurs(out: string, name: string, listed: readonly string[]): boolean {
  const path = join(out, name);
  if (!existsSync(path) || listed.includes(name)) return true;
  return !name.startsWith('charts/') && readFileSync(path, 'utf8').includes(SIGNATURE);
}

function writeWhole(path: string, content: string | Uint8Array): void {
  const temporary = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, content);
    renameSync(temporary, path);
  } finally {
    rmSync(temporary, { force: true });
  }
}

/** `files` are by path relative to `out`. */
export function writeFiles(out: string, files: ReadonlyMap<string, string | Uint8Array>): void {
  const listed = readIndex(out);
  const charts = [...files.keys()].filter((name) => name.startsWith('charts/'));
  const saveIndex = (names: string[]): void =>
    writeWhole(join(out, INDEX), JSON.stringify({ version: 1, files: names }));
  try {
    const foreign = [...files.keys()].find((name) => !isOurs(out, name, listed));
    if (foreign)
      throw new UsageError(`${join(out, foreign)} was not written by lockrace report; move it, or use --out`);
    makeFolder(join(out, 'charts'), true);
    saveIndex([...new Set([...listed, ...charts])]);
  } catch (error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(`cannot write the report in ${out}: ${causeOf(error)}; choose another folder with --out`);
  }
  try {
    for (const [name, content] of files) writeWhole(join(out, name), content);
    for (const name of listed.filter((one) => !files.has(one))) rmSync(join(out, name), { force: true });
    saveIndex(charts);
  } catch (error) {
    throw new HarnessError(`cannot save the report in ${out}: ${causeOf(error)}`);
  }
}
