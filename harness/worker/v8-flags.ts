// V8's usual settings suit one busy process, not hundreds that mostly sleep.
// - It hashes all its strings anew at each start, against an attacker's collisions: an eighth of a worker's start.
// - It takes a sleepy process for one that has gone idle, and after 8 s shrinks its heap with several full collections.
//   In a pool of hundreds those are a tenth of a run's work, and they stall the trials under way.
// - It lets a busy process's young generation grow to 32 MB. An explorer's workers then keep each other out of the caches.
// - It gets four helper threads, which every start must make and every exit must wait for.
// All are settled as V8 starts. But under any flag of its own it refuses the bytecode of Node's modules and ours, so a
// worker takes those back at once.

/** Each flag, and the one that takes it back. */
const V8_FLAGS = {
  '--no-rehash-snapshot': '--rehash-snapshot',
  '--no-memory-reducer': '--memory-reducer',
  '--max-semi-space-size=1': '--max-semi-space-size=0',
};
const FLAGS = [...Object.keys(V8_FLAGS), '--v8-pool-size=1'];

/** Later ones can set a flag only through node:v8, which costs more to load than the flags save. */
const LAST_NODE_WITH_BINDING = 22;
/** Most victims are dead by then, and never pay for loading node:v8. */
const LATE_MS = 5000;

/** By the last Node that gains from each flag. Later ones have a quicker compiler for code that is only warm. */
const EARLY_OPTIMISING: [lastNode: number, flag: string][] = [
  [20, '--interrupt-budget=8000'],
  [22, '--invocation-count-for-turbofan=200'],
];
const NODE_MAJOR = Number.parseInt(process.versions.node, 10);

type Flags = Pick<typeof import('node:v8'), 'setFlagsFromString'>;

function setFlags(flags: string): void {
  const own = process as unknown as { noDeprecation?: boolean; binding(name: 'v8'): Flags };
  const wasQuiet = own.noDeprecation;
  try {
    if (!wasQuiet) own.noDeprecation = true;
    const v8 = NODE_MAJOR <= LAST_NODE_WITH_BINDING ? own.binding('v8') : process.getBuiltinModule('node:v8');
    v8.setFlagsFromString(flags);
  } catch {
    // The binding is no public interface. Without it a process is only slower.
  }
  if (!wasQuiet) delete own.noDeprecation;
}

/** For the command line of a worker that runs on this process's Node. */
export function listStartFlags(): string[] {
  return NODE_MAJOR <= LAST_NODE_WITH_BINDING ? FLAGS : [];
}

function hasStartFlags(): boolean {
  return FLAGS.every((flag) => process.execArgv.includes(flag));
}

/** Call before any bytecode is loaded. */
export function takeBackStartFlags(): void {
  if (hasStartFlags()) setFlags(Object.values(V8_FLAGS).join(' '));
}

/** For a worker that was started without the flags. */
export function stayWarm(): void {
  if (hasStartFlags()) return;
  // It is too late for the reducer's own flag, but its collections begin only where marking may be incremental.
  setTimeout(setFlags, LATE_MS, '--no-incremental-marking').unref();
}

/**
 * For a process in a long search. It runs much code a few times in each schedule, and V8 would wait for thousands of
 * schedules before it found that hot. Node's modules that are loaded afterwards cannot use their bytecode.
 */
export function optimiseEarly(): void {
  const flag = EARLY_OPTIMISING.find(([lastNode]) => NODE_MAJOR <= lastNode)?.[1];
  if (flag) setFlags(flag);
}
