// A short hash of the code that a lock or an experiment is made of, by which a later run can tell that it has changed.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import type { OnResolveResult, Plugin, PluginBuild } from 'esbuild';

export interface Sources {
  /** JavaScript or TypeScript. Whatever it imports counts too, packages included. */
  module?: string;
  files?: string[];
  /** A command, which may hold the whole of its script. */
  text?: string;
}

/** What cannot be followed is Node's to complain about. */
const FOLLOW_WHAT_IS_THERE: Plugin = {
  name: 'follow-what-is-there',
  setup(build: PluginBuild): void {
    build.onResolve(
      { filter: /./ },
      async ({ path, kind, resolveDir, pluginData }): Promise<OnResolveResult | undefined> => {
        if (pluginData || isBuiltin(path)) return undefined;
        const found = await build.resolve(path, { kind, resolveDir, pluginData: true });
        return found.errors.length > 0 ? { external: true } : { path: found.path };
      },
    );
  },
};

async function listImports(module: string): Promise<string[]> {
  const { build } = await import('esbuild');
  try {
    const { metafile } = await build({
      entryPoints: [module],
      absWorkingDir: process.cwd(),
      bundle: true,
      write: false,
      metafile: true,
      format: 'esm',
      platform: 'node',
      conditions: ['node'],
      mainFields: ['main'],
      loader: { '.node': 'empty' },
      plugins: [FOLLOW_WHAT_IS_THERE],
      logLevel: 'silent',
    });
    return Object.keys(metafile.inputs);
  } catch {
    return [module];
  }
}

function hash(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

/** Contents alone count, so a project may be moved. */
export async function fingerprint({ module, files = [], text = '' }: Sources): Promise<string> {
  const all = [...files, ...(module === undefined ? [] : await listImports(module))];
  return hash(
    text +
      all
        .map((file) => hash(readFileSync(file)))
        .sort()
        .join(),
  ).slice(0, 16);
}
