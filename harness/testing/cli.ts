// Runs the real command for tests.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { execa, type Options } from 'execa';
import { onTestFinished } from 'vitest';
import { parseHistory } from '../history/parse.ts';
import { compiled } from '../support/package.ts';

export const MAIN = compiled('harness/main.js');

/** Removed when the test ends. */
export function tempDir(): string {
  const dir = mkdtempSync(join(tmpdir(), 'lockrace-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

export function writeTemp(name: string, text: string): string {
  const path = join(tempDir(), name);
  writeFileSync(path, text);
  return path;
}

/** A lock module whose default export has `members`. It may use `fs`, and `excl(path)` for a correct O_EXCL attempt. */
export function writeLock(members: string, prelude = ''): string {
  return writeTemp(
    'lock.mjs',
    `import fs from 'node:fs';
    const excl = (path) => {
      try { fs.closeSync(fs.openSync(path, 'wx')); } catch (e) { if (e.code === 'EEXIST') return null; throw e; }
      return { release: () => fs.unlinkSync(path) };
    };
    ${prelude}
    export default { name: 'mine', ${members} };`,
  );
}

/** Options under which the command cannot import these packages. */
export function without(...packages: string[]): Options {
  const hooks = writeTemp(
    'hooks.mjs',
    `export const resolve = (name, context, next) => next(${JSON.stringify(packages)}.includes(name) ? name + '-absent' : name, context);`,
  );
  const register = writeTemp('register.mjs', `(await import('node:module')).register('file://${hooks}');`);
  return { env: { NODE_OPTIONS: `--import ${register}` } };
}

export function readCsv(folder: string, name: string): Record<string, string>[] {
  const path = join(folder, name);
  return existsSync(path) ? parse(readFileSync(path), { columns: true }) : [];
}

/** A string is split at spaces. */
export function lockrace(args: string | string[], options: Options = {}) {
  const words = typeof args === 'string' ? args.split(' ') : args;
  const child = execa(process.execPath, [MAIN, ...words], { reject: false, ...options });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

/** Runs a command with a new --out, and reads what it left. */
export async function run(args: string, extra: string[] = [], options: Options = {}) {
  const out = join(tempDir(), 'run');
  const { exitCode, stdout, stderr } = await lockrace([...args.split(' '), ...extra, '--out', out], options);
  return {
    out,
    exitCode,
    stdout: String(stdout),
    stderr: String(stderr),
    trials: readCsv(out, 'trials.csv'),
    summary: readCsv(out, 'summary.csv'),
    manifest: () => JSON.parse(readFileSync(join(out, 'manifest.json'), 'utf8')),
    history: (row: Record<string, string>) => parseHistory(readFileSync(join(out, row.history), 'utf8'), row.history),
  };
}

/** The distinct values of a column, sorted. */
export function distinct(rows: Record<string, string>[], column: string): string[] {
  return [...new Set(rows.map((row) => row[column]))].sort();
}

/** A zombie counts as gone: a container may have nothing that reaps orphans. */
export function isRunning(pid: number): boolean {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
