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

type Flags = Pick<typeof import('node:v8'), 'setFlagsFromString'>;

/** For the command line of a worker that runs on this process's Node. */
export function listStartFlags(): string[] {
  return Number.parseInt(process.versions.node, 10) <= LAST_NODE_WITH_BINDING ? FLAGS : [];
}

function hasStartFlags(): boolean {
  return FLAGS.every((flag) => process.execArgv.includes(flag));
}

/** Call before any bytecode is loaded. */
export function takeBackStartFlags(): void {
  if (!hasStartFlags()) return;
  const own = process as unknown as { noDeprecation?: boolean; binding(name: 'v8'): Flags };
  const wasQuiet = own.noDeprecation;
  try {
    if (!wasQuiet) own.noDeprecation = true;
    own.binding('v8').setFlagsFromString(Object.values(V8_FLAGS).join(' '));
  } catch {
    // The binding is no public interface. Without it a worker is only slower.
  }
  if (!wasQuiet) delete own.noDeprecation;
}

/** For a worker that was started without the flags. */
export function stayWarm(): void {
  if (hasStartFlags()) return;
  // It is too late for the reducer's own flag, but its collections begin only where marking may be incremental.
  const tune = (): void => (require('node:v8') as Flags).setFlagsFromString('--no-incremental-marking');
  setTimeout(tune, LATE_MS).unref();
}
