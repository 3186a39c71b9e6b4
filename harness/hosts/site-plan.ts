// What every kind of site is planned from, and what planning gives.
import type { Preparation } from '../support/preparation.ts';
import type { Pace, Site } from './host.ts';
import { SSH_FLAGS } from './ssh/flags.ts';

export const GUEST_FLAGS = {
  'guest-kernel': {
    type: 'string',
    describe: "The guest's kernel, as a manifest names it",
    defaultDescription: 'the cached one',
  },
} as const;

export const SITE_FLAGS = {
  fs: {
    type: 'string',
    describe: 'Filesystems: local, guest-disk, nfs, nfs-reexport; a list',
    defaultDescription: 'local',
  },
  dir: { type: 'string', describe: 'Where locks are raced, in a subfolder', defaultDescription: 'the temp folder' },
  hosts: { type: 'string', describe: 'How many hosts share the filesystem', defaultDescription: '2 on NFS' },
  'nfs-version': { type: 'string', describe: '3, 4.1 or 4.2', defaultDescription: '4.2' },
  'mount-options': { type: 'string', describe: 'For NFS clients, or defaults', defaultDescription: 'actimeo=1' },
  ...GUEST_FLAGS,
  ...SSH_FLAGS,
} as const;

export type SiteFlags = { [Flag in keyof typeof SITE_FLAGS]?: string };

/** What a site must be able to hold. */
export interface SiteNeeds extends Preparation {
  /** The most contenders in any one trial. */
  procs: number;
  /** The lock modules that its workers will load. */
  modules: string[];
}

/** A site whose flags have been checked. Opening it may be slow. */
export interface SitePlan {
  fs: string;
  pace: Pace;
  /** How many times it may be opened at once. Each copy then has a core and trials of its own. */
  copies: number;
  open(): Promise<Site>;
  /** Gives up whatever checking reserved. Safe whether or not the site was opened. */
  discard(): Promise<void>;
}
