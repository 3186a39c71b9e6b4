// Commands that start a worker in namespaces of its own, and whether a site allows them.
import type { Site } from '../../harness/hosts/host.ts';
import type { Setting } from '../../harness/run/setting.ts';
import { Worker } from '../../harness/run/worker.ts';
import { settlesWithin } from '../../harness/support/waiting.ts';

/** Root needs no user namespace, and anyone else does. */
const WAYS = [['unshare'], ['unshare', '--user', '--map-root-user']];
const CONTAINER = ['--pid', '--fork', '--mount-proc', '--kill-child'];

export const NO_NAMESPACES =
  'pid and mount namespaces cannot be had here (it needs Linux, unshare, and root or user namespaces)';

const found = new WeakMap<Site, Promise<string[] | undefined>>();

async function probe({ site, lock }: Setting): Promise<string[] | undefined> {
  const [host] = site.hosts;
  for (const unshare of host ? WAYS : []) {
    const worker = new Worker(host as Site['hosts'][number], [...unshare, ...CONTAINER]);
    const loading = worker.call('load', { module: worker.host.modulePath(lock.module) }).catch(() => undefined);
    const started = (await settlesWithin(loading, 6 * site.pace.hangMs)) && (await loading) !== undefined;
    await worker.kill();
    if (started) return unshare;
  }
  return undefined;
}

/** The form of `unshare` that works on this site, if any does. */
export function findUnshare(setting: Setting): Promise<string[] | undefined> {
  const unshare = found.get(setting.site) ?? probe(setting);
  found.set(setting.site, unshare);
  return unshare;
}

/** The worker is pid 1 of a new pid namespace. */
export async function containerWrapper(setting: Setting): Promise<string[]> {
  return [...((await findUnshare(setting)) ?? []), ...CONTAINER];
}

/** The worker reads `bootId` from the kernel's own file. */
export async function bootIdWrapper(setting: Setting, bootId: string): Promise<string[]> {
  const script =
    'f=$(mktemp) && echo "$0" >"$f" && mount --bind "$f" /proc/sys/kernel/random/boot_id && rm "$f" && exec "$@"';
  return [...((await findUnshare(setting)) ?? []), '--mount', 'sh', '-c', script, bootId];
}
