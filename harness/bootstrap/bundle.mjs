// Start-up is most of a short run, and most of start-up is loading files. So what starts often is made one file.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

/** Compiles every function now, not on first call. It changes V8's flags, so it gets a process of its own. */
const SAVE_BYTECODE = `const [fs, v8, vm] = ['fs', 'v8', 'vm'].map(require), file = process.argv[1];
v8.setFlagsFromString('--no-lazy');
const script = new vm.Script(fs.readFileSync(file + '.wrapped', 'utf8'));
v8.setFlagsFromString('--lazy');
fs.writeFileSync(file + '.bytecode', script.createCachedData());`;

/**
 * Writes what worker/cached-main.ts runs.
 * @param {string} file
 * @returns {void}
 */
function precompile(file) {
  const body = readFileSync(file, 'utf8')
    .replaceAll('await import(', 'await importModule(')
    // For a default import esbuild copies every export, at a cost of a millisecond a worker.
    .replace(/__toESM\((require\("node:[\w/]+"\)), 1\)/g, '{ default: $1 }');
  writeFileSync(`${file}.wrapped`, `(function (require, importModule) {${body}\n})`);
  const { status } = spawnSync(process.execPath, ['-e', SAVE_BYTECODE, file], { stdio: ['ignore', 2, 2] });
  if (status !== 0) throw new Error('the worker could not be precompiled');
}

/**
 * @param {string} dist What the compiler wrote. The bundles are added to it.
 * @returns {void}
 */
export function bundle(dist) {
  // The locks, the worker, and each helper process's `*-main`.
  // CommonJS, which spares a process the start of Node's ES module loader.
  const entries = readdirSync(dist, { recursive: true, encoding: 'utf8' }).filter((file) =>
    /^(locks.[\w-]+|harness.worker.main|harness.+-main)\.js$/.test(file),
  );
  buildSync({
    bundle: true,
    platform: 'node',
    target: 'node20',
    logLevel: 'error',
    entryPoints: entries.map((entry) => join(dist, entry)),
    format: 'cjs',
    // Traces name the source line of each call.
    sourcemap: true,
    sourcesContent: false,
    packages: 'external',
    outbase: dist,
    outdir: dist,
    outExtension: { '.js': '.cjs' },
  });
  precompile(join(dist, 'harness/worker/main.cjs'));
}
