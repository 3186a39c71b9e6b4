// What the clients mount with, and how long their caches may then hide a change.
import { UsageError } from '../../support/errors.ts';

const VERSIONS = ['3', '4.1', '4.2'];
/** The kernel's own caches hide a change for up to a minute, and every wedged trial would have to outwait them. */
const DEFAULT_OPTIONS = 'actimeo=1';
const KERNEL_CACHE_SECONDS = 60;
/** They would make the mount something other than what the results say, or leave it unmounted or unwritable. */
const RESERVED = /^(v\d.*|vers|nfsvers|minorversion|addr|mountaddr|mounthost|bg|ro|remount|bind|rbind|move)(=|$)/;

export function parseVersion(text = '4.2'): string {
  if (!VERSIONS.includes(text.trim())) throw new UsageError(`--nfs-version must be 3, 4.1 or 4.2; got "${text}"`);
  return text.trim();
}

export function parseMountOptions(text: string = DEFAULT_OPTIONS): string {
  const options = text.split(',').map((option) => option.trim());
  if (!options.every((option) => /^\w[\w-]*(=[\w.:-]+)?$/.test(option))) {
    throw new UsageError(`--mount-options needs a comma list such as noac,nolock, or defaults; got "${text}"`);
  }
  const reserved = options.find((option) => RESERVED.test(option));
  if (reserved) {
    const hint = /^v|vers/.test(reserved)
      ? 'use --nfs-version'
      : 'lockrace needs a plain, writable mount of its server';
    throw new UsageError(`--mount-options cannot have ${reserved}: ${hint}`);
  }
  return options.join(',');
}

/** As in the kernel, a later option overrides an earlier one, and `noac` overrides them all. */
export function longestCacheMs(options: string): number {
  const seconds = new Map(Object.entries({ acregmin: 3, acregmax: 60, acdirmin: 30, acdirmax: 60 }));
  let caches = true;
  for (const [name = '', value] of options.split(',').map((option) => option.split('='))) {
    if (name === 'ac' || name === 'noac') caches = name === 'ac';
    for (const key of seconds.keys()) {
      if (name === key || name === 'actimeo')
        seconds.set(key, Number(value) >= 0 ? Number(value) : KERNEL_CACHE_SECONDS);
    }
  }
  return caches ? 1000 * Math.max(...seconds.values()) : 0;
}
