// Commands that go before a worker's own, and whether a site allows them.
import type { Host, Site } from '../../harness/hosts/host.ts';
import type { Setting } from '../../harness/run/setting.ts';
import { Worker } from '../../harness/run/worker.ts';
import { settlesWithin } from '../../harness/support/waiting.ts';

const found = new WeakMap<Site, Map<string, Promise<boolean>>>();

async function probe({ site, lock }: Setting, wrapper: string[]): Promise<boolean> {
  const worker = new Worker(site.hosts[0] as Host, { wrapper });
  const loading = worker.call('load', { module: worker.host.modulePath(lock.module) }).catch(() => undefined);
  const started = (await settlesWithin(loading, 6 * site.pace.hangMs)) && (await loading) !== undefined;
  await worker.kill();
  return started;
}

/** Whether a worker can start under it and load the lock. */
export function canStartUnder(setting: Setting, wrapper: string[]): Promise<boolean> {
  const known = found.get(setting.site) ?? new Map<string, Promise<boolean>>();
  const key = JSON.stringify([setting.lock.module, wrapper]);
  const answer = known.get(key) ?? probe(setting, wrapper);
  found.set(setting.site, known.set(key, answer));
  return answer;
}

/** Runs `script` in a shell, with `value` as `$0`, and then the rest of the command in its place. */
export function afterScript(script: string, value = 'sh'): string[] {
  return ['sh', '-c', `${script} && exec "$@"`, value];
}

export function withVariables(variables: Record<string, string>): string[] {
  return ['env', ...Object.entries(variables).map((pair) => pair.join('='))];
}
