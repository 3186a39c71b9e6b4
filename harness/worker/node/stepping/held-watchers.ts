// The lock's `fs.watch`ers. They are real, and their events are kept back, so that hearing them is a step.
import { on } from 'node:events';
import fs, { type FSWatcher } from 'node:fs';
import { describeCall, runStep } from '../intercept/steps.ts';
import { hook } from './hooks.ts';
import { sight } from './sight.ts';

let current: HeldWatchers | undefined;
let starting = false;

/** Whether the watcher that Node is making now is accounted for. */
export function isStartingWatcher(): boolean {
  return starting;
}

function watch(owner: HeldWatchers, args: unknown[], real: (...args: unknown[]) => unknown): unknown {
  const call = describeCall('watch', args);
  if (!call) return real(...args);
  // Only inotify has an event ready by the time that the change returns.
  if (process.platform !== 'linux') sight('watcher', `fs.watch on ${process.platform}`);
  if ((args[1] as { recursive?: boolean } | undefined)?.recursive) sight('watcher', 'a recursive fs.watch');
  return runStep(call, () => {
    starting = true;
    try {
      return owner.add(real(...args) as FSWatcher);
    } finally {
      starting = false;
    }
  });
}

async function* iterate(path: string, options: { signal?: AbortSignal } = {}): AsyncGenerator<object> {
  const watcher = fs.watch(path, options);
  try {
    for await (const [eventType, filename] of on(watcher, 'change', { signal: options.signal })) {
      yield { eventType, filename };
    }
  } finally {
    watcher.close();
  }
}

export function hookWatchers(): void {
  hook(fs, 'watch', (args, real) => (current ? watch(current, args, real) : real(...args)));
  hook(fs.promises, 'watch', (args, real) => (current ? iterate(...(args as [string])) : real(...args)));
}

export class HeldWatchers {
  private readonly open = new Map<FSWatcher, (() => void)[]>();

  constructor() {
    current = this;
  }

  get isWatching(): boolean {
    return this.open.size > 0;
  }

  add(watcher: FSWatcher): FSWatcher {
    const events: (() => void)[] = [];
    this.open.set(watcher, events);
    hook(watcher, 'emit', (args, real) =>
      args[0] === 'change' ? events.push(() => real(...args)) > 0 : real(...args),
    );
    hook(watcher, 'close', (_, real) => {
      this.open.delete(watcher);
      return real();
    });
    return watcher;
  }

  /** Hands over the events that have come. False if there were none. */
  deliver(): boolean {
    let delivered = false;
    for (const [watcher, events] of [...this.open]) {
      delivered ||= events.length > 0;
      for (const emit of events.splice(0)) if (this.open.has(watcher)) emit();
    }
    return delivered;
  }

  stop(): void {
    current = undefined;
  }
}
