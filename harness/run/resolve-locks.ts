// From what the user typed after --locks to locks that are known to load.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { localHost } from '../hosts/local-site.ts';
import { UsageError } from '../support/errors.ts';
import { normaliseName, splitList, unknownName } from '../support/names.ts';
import { describeLock, loadLock } from '../worker/load-lock.ts';
import type { LockInfo } from '../worker/protocol.ts';
import type { LockEntry, LockUnderTest } from './lock-under-test.ts';
import { LoadFailed, loadModule } from './pool.ts';
import { Worker } from './worker.ts';

const LOAD_PATIENCE_MS = 15_000;

/** In a worker, since a user's module may throw, exit or spin as it loads. */
async function inspectModule(module: string, spec: string): Promise<LockInfo> {
  const worker = new Worker(localHost('local', ''));
  try {
    return await loadModule(worker, module, LOAD_PATIENCE_MS);
  } catch (error) {
    throw error instanceof LoadFailed ? new UsageError(`cannot use the lock ${spec}: ${error.message}`) : error;
  } finally {
    await worker.kill();
  }
}

async function resolveLock(
  spec: string,
  catalogue: readonly LockEntry[],
  options: Record<string, string>,
): Promise<LockUnderTest> {
  const entry = catalogue.find(({ name }) => name === normaliseName(spec));
  if (entry) {
    const info = describeLock(await loadLock(entry.module));
    return { spec: entry.name, module: entry.module, info, options, sharesWorkers: info.library === undefined };
  }
  if (!/[/\\]|\.[cm]?[jt]s$/.test(spec)) {
    throw unknownName(
      'lock',
      spec,
      catalogue.map(({ name }) => name),
    );
  }
  if (!existsSync(spec) || !statSync(spec).isFile()) throw new UsageError(`cannot use the lock ${spec}: no such file`);
  const module = realpathSync(resolve(spec));
  return { spec, module, info: await inspectModule(module, spec), options, sharesWorkers: false };
}

export async function resolveLocks(
  list: string,
  catalogue: readonly LockEntry[],
  options: Record<string, string>,
): Promise<LockUnderTest[]> {
  const specs = splitList(list, '--locks').flatMap((spec) =>
    normaliseName(spec) === 'all' ? catalogue.map(({ name }) => name) : [spec],
  );
  const locks: LockUnderTest[] = [];
  for (const spec of specs) {
    const lock = await resolveLock(spec, catalogue, options);
    const twin = locks.find(({ info }) => info.name === lock.info.name);
    if (twin?.module === lock.module) continue;
    if (twin) throw new UsageError(`${twin.spec} and ${spec} are both named "${lock.info.name}"; rename one`);
    locks.push(lock);
  }
  return locks;
}
