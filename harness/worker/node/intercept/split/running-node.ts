// How the running Node does the things that versions do differently. Read from its source where that can be had.
import fs from 'node:fs';

const { readdir, rmdirSync, rmSync } = fs;

/** Node's rm and cp keep the functions of node:fs that they find on first use. Before us, those were not ours. */
const loadedFirst = [...((process as { moduleLoadList?: string[] }).moduleLoadList ?? [])];

function isAtLeast(version: string, major: number, minor: number): boolean {
  const [ownMajor = 0, ownMinor = 0] = version.split('.').map(Number);
  return ownMajor === major ? ownMinor >= minor : ownMajor > major;
}

export const runningNode = {
  loadedBeforeUs: (module: string): boolean => loadedFirst.includes(`NativeModule internal/fs/${module}`),
  hasNativeRmSync: (): boolean => String(rmSync).includes('binding.rmSync'),
  /** Earlier ones follow a symbolic link to decide what to do with it. */
  rmSyncSeesLinks: (): boolean => isAtLeast(process.versions.node, 24, 14),
  hasRecursiveRmdir: (): boolean => String(rmdirSync).includes('validateRmOptionsSync'),
  /** With it the callback form is asynchronous, and `withFileTypes` follows links to folders. */
  hasNewRecursiveReaddir: (): boolean => String(readdir).includes('readdirRecursive('),
  hasNativeCpSync: (): boolean => isAtLeast(process.versions.node, 22, 0),
  cpSyncOverwritesNatively: (): boolean => isAtLeast(process.versions.node, 22, 17),
  /** `fs.promises.watch` keeps the events that come between two of its turns. */
  queuesWatchEvents: (): boolean =>
    isAtLeast(process.versions.node, 24, 3) ||
    (process.versions.node.startsWith('22.') && isAtLeast(process.versions.node, 22, 18)),
  copyFileCopiesOwner: (): boolean => isAtLeast(process.versions.uv, 1, 49),
};
