// How long a mount's caches may hide what another host has changed.

/** The kernel's defaults in seconds, which /proc/mounts leaves out. */
const NFS_DEFAULTS = { acregmax: 60, acdirmax: 60 };
const LOCAL_TYPES = /^(ext[234]|xfs|btrfs|zfs|f2fs|tmpfs|ramfs|overlay)$/;
/** For a filesystem whose caches we cannot read off its options. */
const UNKNOWN_MS = 5000;

export function isLocalType(fsType: string): boolean {
  return LOCAL_TYPES.test(fsType);
}

export function cacheTimeMs({ fsType, mountOptions }: { fsType: string; mountOptions: string }): number {
  if (!/^nfs4?$/.test(fsType)) return isLocalType(fsType) ? 0 : UNKNOWN_MS;
  const seconds = Object.entries(NFS_DEFAULTS).map(([name, fallback]) =>
    Number(new RegExp(`(?:^|,)${name}=(\\d+)`).exec(mountOptions)?.[1] ?? fallback),
  );
  return 1000 * Math.max(...seconds);
}
