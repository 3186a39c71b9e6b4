// Tries every order of a program's calls, kills and pauses, in memory. It knows nothing of which calls commute, and
// imports nothing of the explorer's: it skips a state only if it has met the very same one.
import { beginAcquire, beginRelease, finishPhase, isRunning, type Machine, makeCall } from './interpreter.ts';
import {
  copyWorld,
  describeWorld,
  emptyWorld,
  killProcess,
  letTimePass,
  MemorySystem,
  type World,
} from './memory-system.ts';
import type { Problem, Program } from './program.ts';

/**
 * `newcomer-error`: the newcomer threw. `slow-recovery`: it was refused five times but not for ever, so whether that
 * is a wedge depends on how many tries fit into a replay.
 */
export type Fact = 'multi-leader' | 'wedged' | 'error' | 'newcomer-error' | 'slow-recovery';

export interface Truth {
  facts: Set<Fact>;
  states: number;
}

type IdOrder = 'rising' | 'falling';

interface State {
  world: World;
  /** By pid. Empty for a contender that has not started or is dead. */
  machines: (Machine | undefined)[];
  crashes: number;
  pauses: number;
}

/** Contenders have the pids between these. */
const DEAD_HOLDER_PID = 1;
const NEWCOMER_PID = 8;
/** The newcomer waits after each of its first three tries. */
const WEDGE_TRIES = 5;
const WEDGE_WAITS = 3;
const PATIENT_TRIES = 12;

/** A machine's mark follows from its pid, and an inode that it remembers is that of its descriptor. */
function keyOf({ world, machines, crashes, pauses }: State): string {
  const memories = machines.flatMap((one, pid) =>
    one ? [pid, one.phase, one.block, one.line, one.seen, one.isOpen, one.inode === undefined, one.leavingFor] : [],
  );
  return `${describeWorld(world)} ${memories} ${crashes} ${pauses}`;
}

function begin(program: Program, pid: number, order: IdOrder): Machine {
  return beginAcquire(program, `c${order === 'rising' ? pid : NEWCOMER_PID - pid}`, pid);
}

function tryAlone(program: Program, world: World, pid: number, order: IdOrder): Machine['phase'] {
  const machine = begin(program, pid, order);
  finishPhase(program, machine, new MemorySystem(world, pid));
  return machine.phase;
}

/** Whether a process on its own gets the free lock at its first try, and leaves something in the folder. */
export function takesFreeLock(program: Program): boolean {
  const world = emptyWorld();
  const phase = tryAlone(program, world, DEAD_HOLDER_PID, 'rising');
  return phase === 'hold' && new MemorySystem(world, DEAD_HOLDER_PID).list('.')?.length !== 0;
}

function sendNewcomer(program: Program, before: World, order: IdOrder): Fact | undefined {
  const world = copyWorld(before);
  for (let tries = 1; tries <= PATIENT_TRIES; tries++) {
    const phase = tryAlone(program, world, NEWCOMER_PID, order);
    if (phase !== 'rest')
      return tries > WEDGE_TRIES ? 'slow-recovery' : phase === 'hold' ? undefined : 'newcomer-error';
    if (tries <= WEDGE_WAITS || tries > WEDGE_TRIES + WEDGE_WAITS) letTimePass(world);
  }
  return 'wedged';
}

function listStarts({ program, fromDeadHolder }: Problem, order: IdOrder): State[] {
  const stale = emptyWorld();
  tryAlone(program, stale, DEAD_HOLDER_PID, order);
  killProcess(stale, DEAD_HOLDER_PID);
  letTimePass(stale);
  const worlds = fromDeadHolder ? [emptyWorld(), stale] : [emptyWorld()];
  return worlds.map((world) => ({ world, machines: [], crashes: 0, pauses: 0 }));
}

function listSuccessors({ program, procs, crashes, pauses }: Problem, state: State, order: IdOrder): State[] {
  const successors: State[] = [];
  const branch = (): State => {
    const next = { ...state, world: copyWorld(state.world), machines: [...state.machines] };
    successors.push(next);
    return next;
  };
  for (let pid = DEAD_HOLDER_PID + 1; pid <= DEAD_HOLDER_PID + procs; pid++) {
    if (state.world.deadPids.includes(pid)) continue;
    const before = state.machines[pid];
    if (before?.phase !== 'rest') {
      const { world, machines } = branch();
      const machine = before ? { ...before } : begin(program, pid, order);
      machines[pid] = machine;
      if (machine.phase === 'hold') beginRelease(program, machine);
      else makeCall(program, machine, new MemorySystem(world, pid));
    }
    // One that has finished is still a live pid, so it can be killed too.
    if (before && state.crashes < crashes) {
      const next = branch();
      killProcess(next.world, pid);
      next.machines[pid] = undefined;
      next.crashes++;
    }
  }
  if (state.pauses < pauses) {
    const next = branch();
    letTimePass(next.world);
    next.pauses++;
  }
  return successors;
}

/** A schedule ends at its first flaw. Undefined if there are more than `maxStates` states. */
export function enumerate(problem: Problem, maxStates: number): Truth | undefined {
  const truth: Truth = { facts: new Set(), states: 0 };
  for (const order of problem.program.mark === 'pid' ? (['rising'] as const) : (['rising', 'falling'] as const)) {
    const seen = new Set<string>();
    const open = listStarts(problem, order);
    for (let state = open.pop(); state; state = open.pop()) {
      const key = keyOf(state);
      if (seen.has(key)) continue;
      seen.add(key);
      if (++truth.states > maxStates) return undefined;
      const living = state.machines.filter((machine) => machine !== undefined);
      const holders = living.filter(({ phase }) => phase === 'hold').length;
      if (holders > 1) truth.facts.add('multi-leader');
      else if (living.some(({ phase }) => phase === 'thrown')) truth.facts.add('error');
      else {
        const fact = holders === 0 && !living.some(isRunning) && sendNewcomer(problem.program, state.world, order);
        if (fact) truth.facts.add(fact);
        open.push(...listSuccessors(problem, state, order));
      }
    }
  }
  return truth;
}
