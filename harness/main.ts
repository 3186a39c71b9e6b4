#!/usr/bin/env node
import { exitIfNodeUnsupported } from './bootstrap/node-version.mjs';
import { packageRoot } from './support/package.ts';

exitIfNodeUnsupported(packageRoot);

// Only now, since an old Node fails as it links them.
const [{ catalogue }, { main }] = await Promise.all([import('./catalogue.ts'), import('./cli/cli.ts')]);
process.exitCode = await main(process.argv.slice(2), catalogue);
