// The lock's `fs.watch`ers. They are real, and their events are kept back, so that hearing them is a step.
import { on, once } from 'node:events';
import fs, { type FSWatcher } from 'node:fs';
import { nextTurn, ownTimers } from '../../leftovers.ts';
import { runningNode } from '../intercept/split/running-node.ts';
import { describeCall, type NodeCall, runStep } from '../intercept/steps.ts';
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
      return owner.add(real(...args) as FSWatcher, call);
    } finally {
      starting = false;
    }
  });
}

/** Events that come while nobody is waiting for one are lost. */
async function* whenAsked(watcher: FSWatcher, name: string, options: object): AsyncGenerator<unknown[]> {
  for (;;) yield await once(watcher, name, options);
}

async function* iterate(path: string, options: { signal?: AbortSignal } = {}): AsyncGenerator<object> {
  const watcher = fs.watch(path, options);
  try {
    const hear = runningNode.queuesWatchEvents() ? on : whenAsked;
    for await (const [eventType, filename] of hear(watcher, 'change', { signal: options.signal })) {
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
  private readonly open = new Map<FSWatcher, NodeCall>();
  private readonly events: { watcher: FSWatcher; emit(): void }[] = [];

  constructor() {
    current = this;
  }

  /** The call that opened the first of them, if any is open. */
  get first(): NodeCall | undefined {
    return this.open.values().next().value;
  }

  add(watcher: FSWatcher, call: NodeCall): FSWatcher {
    this.open.set(watcher, call);
    hook(watcher, 'emit', (args, real) =>
      args[0] === 'change' ? this.events.push({ watcher, emit: () => real(...args) }) > 0 : real(...args),
    );
    hook(watcher, 'close', (_, real) => {
      this.open.delete(watcher);
      return real();
    });
    return watcher;
  }

  /** Hands over the events that have come, and lets promises settle after each, as Node does. False if there were none. */
  async deliver(run: (emit: () => void) => void): Promise<boolean> {
    const due = this.events.splice(0).filter(({ watcher }) => this.open.has(watcher));
    for (const { watcher, emit } of due) ownTimers.setImmediate(() => this.open.has(watcher) && run(emit));
    if (due.length > 0) await nextTurn();
    return due.length > 0;
  }

  stop(): void {
    current = undefined;
  }
}
