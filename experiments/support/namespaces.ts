// Commands that start a worker in namespaces of its own.
import type { Setting } from '../../harness/run/setting.ts';
import { CLOCK_LAG } from '../../harness/support/clock.ts';
import type { SelfFacts } from '../../harness/worker/tasks/describe-self.ts';
import { afterScript, canStartUnder, withVariables } from './wrappers.ts';

/** Root needs no user namespace, and anyone else does. */
const WAYS = [['unshare'], ['unshare', '--user', '--map-root-user']];
const CONTAINER = ['--pid', '--fork', '--mount-proc', '--kill-child'];

export const NO_NAMESPACES =
  'pid and mount namespaces cannot be had here (it needs Linux, unshare, and root or user namespaces; or --fs guest-disk)';

/** The form of `unshare` that works on this site, if any does. */
export async function findUnshare(setting: Setting): Promise<string[] | undefined> {
  for (const unshare of WAYS) if (await canStartUnder(setting, [...unshare, ...CONTAINER])) return unshare;
  return undefined;
}

/** The worker is pid 1 of a new pid namespace. */
export async function containerWrapper(setting: Setting): Promise<string[]> {
  return [...((await findUnshare(setting)) ?? []), ...CONTAINER];
}

/** The worker reads `bootId` from the kernel's own file. */
export async function bootIdWrapper(setting: Setting, bootId: string): Promise<string[]> {
  const script = 'f=$(mktemp) && echo "$0" >"$f" && mount --bind "$f" /proc/sys/kernel/random/boot_id && rm "$f"';
  return [...((await findUnshare(setting)) ?? []), '--mount', ...afterScript(script, bootId)];
}

/** To follow `bootIdWrapper`: the clocks that count from the machine's start, which had these readings, begin again. */
export function restartedClocksWrapper({
  uptimeSeconds,
  readingMs,
}: Pick<SelfFacts, 'uptimeSeconds' | 'readingMs'>): string[] {
  const lag = Math.floor(readingMs / 1000);
  const offsets = [`--boottime=${-Math.floor(uptimeSeconds)}`, `--monotonic=${-lag}`];
  return ['unshare', '--time', ...offsets, '--fork', '--kill-child', ...withVariables({ [CLOCK_LAG]: String(lag) })];
}
