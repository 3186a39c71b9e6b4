// HeldContenders in memory, for tests of the search that need no process. Their filesystem is a set of folders.
import type { Call } from '../calls/call.ts';
import {
  type Decision,
  type HeldContender,
  isUnderWay,
  RUN,
  type StepResult,
  type Stop,
} from '../calls/held-contender.ts';
import { Sightings } from '../calls/sightings.ts';
import type { Execution, ExecutionPlan, Executor } from '../explore/driver/executor.ts';
import type { Owner } from '../explore/model/footprint.ts';

/** Yields calls, and is given `ok` or an errno for each. */
type Program<T> = Generator<[op: 'mkdir' | 'rmdir' | 'access' | 'probe', path: string], T, string>;

export interface MemoryLock {
  acquire(context: { id: string; now(): number }): Program<boolean>;
  release(context: { id: string }): Program<void>;
}

function perform(folders: Set<string>, { op, paths: [path = ''] }: Call): string {
  if (op === 'mkdir') return folders.has(path) ? 'EEXIST' : folders.add(path) && 'ok';
  return (op === 'rmdir' ? folders.delete(path) : folders.has(path)) ? 'ok' : 'ENOENT';
}

class MemoryContender implements HeldContender {
  stops: Stop[] = [{ at: 'begin', action: 'acquire' }];

  private program: Program<unknown> | undefined;
  private phase: 'acquire' | 'release' = 'acquire';
  private index = 0;
  private holds = false;
  private clockMs = 0;
  private timed = false;
  /** The result of a call after which it has stopped. */
  private unread = '';

  private readonly lock: MemoryLock;
  private readonly id: string;
  private readonly folders: Set<string>;

  constructor(lock: MemoryLock, id: string, folders: Set<string>) {
    this.lock = lock;
    this.id = id;
    this.folders = folders;
  }

  async stopped(): Promise<void> {}

  async step(_: number, decision: Decision): Promise<StepResult> {
    const [stop] = this.stops;
    if (!stop) throw new Error('it is not held');
    this.timed = false;
    if (stop.at === 'begin') this.begin(stop.action === 'acquire' ? 'acquire' : 'release');
    if (stop.at !== 'call') return this.goOn(undefined, this.unread);
    const real = decision.do === 'fail' && !decision.afterEffect ? '' : perform(this.folders, stop.call);
    const result = decision.do === 'fail' ? decision.errno : real;
    if (decision.do === 'skip' || !decision.thenStop) return this.goOn(result, result);
    this.unread = result;
    return this.arrive({ at: 'returned' }, result, []);
  }

  async steps(thread: number, decisions: readonly Decision[], runsOn = false): Promise<StepResult[]> {
    const results: StepResult[] = [];
    for (const decision of decisions) results.push(await this.step(thread, decision));
    for (let ranOn = 0; runsOn && isUnderWay(this.stops[0] as Stop, ranOn); ranOn++)
      results.push(await this.step(0, RUN));
    return results;
  }

  async advanceClock(ms: number): Promise<void> {
    this.clockMs += ms;
  }

  resume(): void {
    this.stops = [];
  }

  async kill(): Promise<void> {
    this.stops = [];
  }

  private begin(phase: 'acquire' | 'release'): void {
    const now = (): number => {
      this.timed = true;
      return this.clockMs;
    };
    Object.assign(this, { phase, index: 0, holds: false, program: this.lock[phase]({ id: this.id, now }) });
  }

  private goOn(result: string | undefined, given: string): StepResult {
    const { phase } = this;
    const next = (this.program as Program<unknown>).next(given);
    if (!next.done) {
      const [op, path] = next.value;
      const call = { op, name: op, label: path, paths: [path] };
      return this.arrive({ at: 'call', thread: 0, call, phase, index: ++this.index }, result, []);
    }
    this.holds = next.value === true;
    const claim = phase === 'release' ? 'released' : this.holds ? 'acquired' : 'refused';
    return this.arrive({ at: 'begin', action: this.holds ? 'release' : 'acquire' }, result, [claim]);
  }

  private arrive(next: Stop, result: string | undefined, claims: StepResult['claims']): StepResult {
    this.stops = [next];
    return { result, claims, holds: this.holds, damaged: false, timed: this.timed ? 'clock' : undefined, next };
  }
}

export class MemoryExecutor implements Executor {
  readonly hosts = 1;
  readonly hasCaches = false;
  readonly sightings = new Sightings();

  private readonly lock: MemoryLock;

  constructor(lock: MemoryLock) {
    this.lock = lock;
  }

  execute(_: ExecutionPlan, script: (execution: Execution) => Promise<void>): Promise<void> {
    const folders = new Set<string>();
    const contenders = new Map<number, HeldContender>();
    const owners: Owner[] = [];
    return script({
      owners,
      contender: async (who: number): Promise<HeldContender> => {
        if (!contenders.has(who)) {
          contenders.set(who, new MemoryContender(this.lock, `c${who}`, folders));
          owners.push({ who, id: `c${who}` });
        }
        return contenders.get(who) as HeldContender;
      },
      save: async (): Promise<string[]> => [...folders],
      restore: async (_who: number, copy: unknown): Promise<void> => {
        for (const path of copy as string[]) folders.add(path);
      },
    });
  }
}
