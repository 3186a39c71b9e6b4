// From the flags that say where to run, to sites.

import { UsageError } from '../support/errors.ts';
import { normaliseName, splitList, unknownName } from '../support/names.ts';
import { parseInteger } from '../support/numbers.ts';
import type { Pace, Site } from './host.ts';
import { openLocalSite } from './local-site.ts';
import { availableBytes, WORKER_BYTES } from './machine.ts';

export const SITE_FLAGS = {
  fs: { type: 'string', describe: 'Filesystems to run on: local', defaultDescription: 'local' },
  dir: { type: 'string', describe: 'Where locks are raced, in a subfolder', defaultDescription: 'the temp folder' },
  hosts: { type: 'string', describe: 'How many hosts share the filesystem', defaultDescription: '1' },
} as const;

export type SiteFlags = { [Flag in keyof typeof SITE_FLAGS]?: string };

/** What a site must be able to hold. */
export interface SiteNeeds {
  /** The most contenders in any one trial. */
  procs: number;
  /** The lock modules that its workers will load. */
  modules: string[];
  /** For a line about slow preparations. */
  notify(message: string): void;
  signal: AbortSignal;
}

/** A site whose flags have been checked. Opening it may be slow. */
export interface SitePlan {
  fs: string;
  pace: Pace;
  open(): Promise<Site>;
  /** Gives up whatever checking reserved. Safe whether or not the site was opened. */
  discard(): Promise<void>;
}

function planLocal(flags: SiteFlags, { procs }: SiteNeeds): SitePlan {
  if (flags.hosts !== undefined && parseInteger(flags.hosts, '--hosts', 1, 16) > 1) {
    throw new UsageError('--fs local has one host, so --hosts must be 1');
  }
  const [needed, available] = [procs * WORKER_BYTES, availableBytes()].map((bytes) => Math.round(bytes / 2 ** 20));
  if (Number(needed) > Number(available)) {
    throw new UsageError(`--procs ${procs} needs about ${needed} MB of memory, and ${available} MB is available`);
  }
  const site = openLocalSite(flags.dir);
  return { fs: 'local', pace: site.pace, open: async (): Promise<Site> => site, discard: site.close };
}

/** Throws a UsageError for anything that can be known to be wrong before a trial runs. */
export async function planSites(flags: SiteFlags, needs: SiteNeeds): Promise<SitePlan[]> {
  const unknown = splitList(flags.fs ?? 'local', '--fs').find((name) => normaliseName(name) !== 'local');
  if (unknown) throw unknownName('filesystem', unknown, ['local']);
  return [planLocal(flags, needs)];
}
