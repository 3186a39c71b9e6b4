// Every file at the top of locks/ and experiments/ is in the catalogue, under its file's name.
import { pathToFileURL } from 'node:url';
import { type Catalogue, DEFAULT_EXPERIMENTS, DEFAULT_LOCKS } from './jobs/catalogue.ts';
import type { Experiment } from './run/experiment.ts';
import { compiled, listCompiled } from './support/package.ts';

const ADAPTERS = ['proper-lockfile', 'lockfile'];

function listModules(folder: string, extension: string, first: readonly string[]): { name: string; module: string }[] {
  return [...new Set([...first, ...listCompiled(folder)])].map((name) => ({
    name,
    module: compiled(`${folder}/${name}.${extension}`),
  }));
}

export const catalogue: Catalogue = {
  locks: listModules('locks', 'cjs', DEFAULT_LOCKS).map((lock) => ({
    ...lock,
    isAdapter: ADAPTERS.includes(lock.name),
  })),
  experiments: listModules('experiments', 'js', DEFAULT_EXPERIMENTS).map(({ name, module }) => ({
    name,
    load: async (): Promise<Experiment> => (await import(pathToFileURL(module).href)).default,
  })),
};
