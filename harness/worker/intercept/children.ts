// Notices that a lock has started a process, on systems with no /proc to say so afterwards.
import { createRequire } from 'node:module';

let started = false;

function watch(owner: Record<string, unknown>, name: string): void {
  owner[name] = new Proxy(owner[name] as () => unknown, {
    apply(original: () => unknown, self: unknown, args: unknown[]): unknown {
      started = true;
      return Reflect.apply(original, self, args);
    },
  });
}

export function watchChildren(): void {
  const api = createRequire(process.execPath)('node:child_process');
  for (const name of ['spawnSync', 'execSync', 'execFileSync']) watch(api, name);
  // Every asynchronous way ends here.
  watch(api.ChildProcess.prototype, 'spawn');
}

export function hasStartedChild(): boolean {
  return started;
}
