// The built-in locks that drive an npm package of the same name, which the user installs.
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { type LockEntry, type LockUnderTest, UNKNOWN } from '../run/lock-under-test.ts';
import { compileModule } from './compile.ts';
import { inspectModule } from './inspect.ts';
import { findPackage } from './packages.ts';

/** The package installed for the working folder comes first, then the one beside lockrace. */
export async function resolveAdapter(entry: LockEntry): Promise<Omit<LockUnderTest, 'options'>> {
  const { name } = entry;
  const beside = findPackage(name, dirname(entry.module));
  const installed = findPackage(name, process.cwd()) ?? beside;
  const common = { spec: name, sources: { files: [entry.module] }, known: UNKNOWN };
  if (!installed) {
    const unsupported = `the package ${name} is not installed; run: npm install ${name}`;
    const info = { name, description: `The npm package. To test it: npm install ${name}`, library: name };
    return { ...common, module: entry.module, info: { ...info, expires: true, blocking: false }, unsupported };
  }
  const module = installed.folder === beside?.folder ? entry.module : await compileModule(entry.module, process.cwd());
  const sources = { ...common.sources, module: createRequire(join(installed.folder, 'package.json')).resolve('./') };
  return { ...common, module, sources, info: { ...(await inspectModule(module)), version: installed.version } };
}
