#!/usr/bin/env node
import { explainOwnLimit } from './support/limit-errors.ts';

try {
  const { packageRoot } = await import('./support/package.ts');
  (await import('./bootstrap/node-version.mjs')).exitIfNodeUnsupported(packageRoot);

  // Only now, since an old Node fails as it links them.
  const [{ catalogue }, { main }] = await Promise.all([import('./catalogue.ts'), import('./cli/cli.ts')]);
  process.exitCode = await main(process.argv.slice(2), catalogue);
} catch (error) {
  console.error('lockrace:', explainOwnLimit(error) ?? error);
  process.exitCode = 3;
}
