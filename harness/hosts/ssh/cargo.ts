// What a host needs besides Node: the worker, and each lock module bundled with what it imports.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { BuildFailure, OnResolveResult, Plugin, PluginBuild } from 'esbuild';
import { messageOf, UsageError } from '../../support/errors.ts';
import { compiled } from '../../support/package.ts';

export const WORKER_FILE = 'worker.cjs';

export interface Cargo {
  /** By their paths inside the folder that they are shipped to. */
  files: Map<string, Buffer>;
  /** Which of the files stands for each module of this machine. */
  modules: Map<string, string>;
}

/** The CommonJS packages inside an ES bundle expect these names. */
const ESM_PRELUDE = `globalThis.require ??= (await import('node:module')).createRequire(import.meta.url);
globalThis.__filename ??= import.meta.filename; globalThis.__dirname ??= import.meta.dirname;`;

function listFiles(folder: string): string[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) =>
    statSync(join(folder, file), { throwIfNoEntry: false })?.isFile(),
  );
}

function findPackage(name: string, from: string): string | undefined {
  const folder = join(from, 'node_modules', name);
  if (existsSync(join(folder, 'package.json'))) return realpathSync(folder);
  return dirname(from) === from ? undefined : findPackage(name, dirname(from));
}

/** The installed ones among a package's dependencies of one kind, with their folders. */
function dependenciesOf(folder: string, kind: 'dependencies' | 'optionalDependencies'): [string, string][] {
  const manifest = join(folder, 'package.json');
  const names = Object.keys((existsSync(manifest) && JSON.parse(readFileSync(manifest, 'utf8'))[kind]) || {});
  return names.flatMap((name): [string, string][] => {
    const found = findPackage(name, folder);
    return found ? [[name, found]] : [];
  });
}

/** Its addon is in it, or in an optional package for this platform. */
function isNative(folder: string): boolean {
  const folders = [folder, ...dependenciesOf(folder, 'optionalDependencies').map(([, found]) => found)];
  return folders.some((one) => listFiles(one).some((file) => file.endsWith('.node')));
}

function addPackage(files: Cargo['files'], name: string, folder: string): void {
  if (files.has(`node_modules/${name}/package.json`)) return;
  for (const file of listFiles(folder)) files.set(`node_modules/${name}/${file}`, readFileSync(join(folder, file)));
  for (const kind of ['dependencies', 'optionalDependencies'] as const) {
    for (const [other, found] of dependenciesOf(folder, kind)) addPackage(files, other, found);
  }
}

/** A package with an addon finds it by path, so it travels whole. What cannot be found here is left to fail there. */
function shipNativeWhole(files: Cargo['files']): Plugin {
  const native = new Map<string, boolean>();
  const setup = (build: PluginBuild): void => {
    build.onResolve({ filter: /./ }, async (request): Promise<OnResolveResult | undefined> => {
      const { path, kind, importer, resolveDir, pluginData: isOwnLookup } = request;
      if (isOwnLookup || kind === 'entry-point' || isBuiltin(path)) return undefined;
      const wanted = path.startsWith('file:') ? fileURLToPath(path) : path;
      const found = await build.resolve(wanted, { kind, importer, resolveDir, pluginData: true });
      if (found.errors.length > 0) return { path, external: true };
      const [, folder, name] = /^(.*\/node_modules\/((?:@[^/]+\/)?[^/]+))\//.exec(found.path) ?? [];
      if (folder && !native.has(folder)) native.set(folder, isNative(folder));
      if (!folder || !name || !native.get(folder)) return { path: found.path };
      addPackage(files, name, folder);
      return { path: `./node_modules/${name}/${relative(folder, found.path)}`, external: true };
    });
  };
  return { name: 'ship-native-whole', setup };
}

async function bundle(module: string, { files, modules }: Cargo): Promise<void> {
  const { build } = await import('esbuild');
  // As the worker will load it.
  const format = module.endsWith('.cjs') ? 'cjs' : 'esm';
  const { outputFiles } = await build({
    entryPoints: [module],
    bundle: true,
    write: false,
    format,
    platform: 'node',
    target: 'node20',
    conditions: ['node'],
    mainFields: ['main'],
    banner: { js: format === 'esm' ? ESM_PRELUDE : '' },
    plugins: [shipNativeWhole(files)],
    logLevel: 'silent',
  });
  const file = `lock-${modules.size}.${format === 'esm' ? 'mjs' : 'cjs'}`;
  files.set(file, Buffer.from(outputFiles[0]?.contents ?? []));
  modules.set(module, file);
}

export async function packCargo(modules: readonly string[]): Promise<Cargo> {
  const worker = readFileSync(compiled('harness/worker/main.cjs'));
  const cargo: Cargo = { files: new Map([[WORKER_FILE, worker]]), modules: new Map() };
  for (const module of new Set(modules)) {
    await bundle(module, cargo).catch((error: unknown) => {
      const reason = (error as Partial<BuildFailure>).errors?.[0]?.text ?? messageOf(error);
      throw new UsageError(`cannot pack ${module} for --ssh: ${reason}`);
    });
  }
  return cargo;
}
