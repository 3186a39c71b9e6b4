// Start-up is most of a short run, and most of start-up is loading files. So what starts often is made one file.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { saveBytecode } from './bytecode.mjs';

/**
 * @param {string} dist What the compiler wrote. The bundles are added to it.
 * @returns {Promise<void>}
 */
export async function bundle(dist) {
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
  await saveBytecode(dist);
}
