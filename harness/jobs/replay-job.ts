// The replay job: follow a saved trace with the lock as it is today.
import { type Replay, replay } from '../explore/driver/replay.ts';
import { withSearchSite } from '../explore/driver/search-site.ts';
import { readTrace } from '../explore/read-trace.ts';
import { isSealed } from '../explore/seal.ts';
import { listCommandFlags, MAX_REAL_WAIT_MS, type Trace } from '../explore/trace.ts';
import { planSites, SITE_FLAGS } from '../hosts/sites.ts';
import { resolveLocks } from '../loading/resolve-locks.ts';
import { underTracer } from '../loading/traced.ts';
import type { LockUnderTest } from '../run/lock-under-test.ts';
import { resolveTiming } from '../run/plan.ts';
import { oneLine, UsageError } from '../support/errors.ts';
import { quoteCommand } from '../support/shell.ts';
import type { Catalogue } from './catalogue.ts';
import { COMMON_FLAGS, type FlagSpecs, type FlagValues, parseLockOptions, SCRIPT_FLAGS } from './flags.ts';

export const REPLAY_FLAGS = {
  locks: { type: 'string', describe: 'The lock or module path to replay with', defaultDescription: "the trace's" },
  ...SITE_FLAGS,
  fs: { ...SITE_FLAGS.fs, defaultDescription: "the trace's" },
  'lock-option': COMMON_FLAGS['lock-option'],
  ...SCRIPT_FLAGS,
  'real-time': { type: 'boolean', describe: "Wait out the trace's pauses, though they were simulated" },
  check: {
    type: 'boolean',
    describe: 'Exit 1 if the finding is reproduced, and 3 if the lock no longer follows the trace',
  },
} as const satisfies FlagSpecs;

export type ReplayFlags = FlagValues<typeof REPLAY_FLAGS>;

export interface ReplayListener {
  signal: AbortSignal;
  notify?(message: string): void;
}

export interface ReplayOutcome extends Replay {
  trace: Trace;
}

function refuseForeignCommands({ lock }: Trace, flags: ReplayFlags): void {
  const namesProgram = flags.locks === undefined && /(^|,)\s*(cmd|exec):/i.test(lock.spec);
  const namesScript = (['setup', 'invariant'] as const).some(
    (name) => lock[name] !== undefined && flags[name] === undefined,
  );
  if (!(namesProgram || namesScript) || isSealed(lock)) return;
  const words = oneLine(quoteCommand(listCommandFlags(lock)), 2000);
  throw new UsageError(`the trace was not made here, and names a command to run; if you trust it, add: ${words}`);
}

async function findLock(trace: Trace, flags: ReplayFlags, catalogue: Catalogue): Promise<LockUnderTest> {
  refuseForeignCommands(trace, flags);
  const { locks: spec = trace.lock.spec, setup = trace.lock.setup, invariant = trace.lock.invariant } = flags;
  const options = { ...trace.lock.options, ...parseLockOptions(flags['lock-option']) };
  const [lock, ...others] = await resolveLocks(spec, catalogue.locks, options, { setup, invariant }).catch(
    (error: unknown) => {
      if (flags.locks !== undefined || !(error instanceof UsageError)) throw error;
      throw new UsageError(`${error.message}; say where the trace's lock is with --locks`);
    },
  );
  if (!lock || others.length > 0) throw new UsageError('replay takes one lock');
  if (lock.unsupported) throw new UsageError(`cannot use the lock ${spec}: ${lock.unsupported}`);
  if (lock.external && !trace.tracer) throw new UsageError(`the trace is of a module, and ${spec} is a program`);
  return trace.tracer ? underTracer(lock) : lock;
}

/** Where the trace was made, unless the flags say otherwise. It never leads to another machine by itself. */
function findSite({ fs, hosts, mount }: Trace, flags: ReplayFlags): ReplayFlags {
  const isChosen = flags.fs !== undefined || flags.dir !== undefined || flags.ssh !== undefined;
  return isChosen || fs === 'local' || fs === 'ssh' ? flags : { fs, hosts: String(hosts), ...mount, ...flags };
}

/** Throws a UsageError for a trace that cannot be read, or a lock that cannot be found. It writes no files. */
export async function replayJob(
  file: string,
  flags: ReplayFlags,
  catalogue: Catalogue,
  listener: ReplayListener,
): Promise<ReplayOutcome> {
  const { signal, notify = (): void => {} } = listener;
  const trace = readTrace(file);
  const pausesMs = trace.steps.reduce((sum, step) => sum + (step.type === 'pause' ? step.ms : 0), 0);
  if (flags['real-time']) trace.waits = 'real';
  else if (pausesMs > MAX_REAL_WAIT_MS) trace.waits ??= 'simulated';
  const lock = await findLock(trace, flags, catalogue);
  const procs = trace.contenders.length;
  const plans = await planSites(findSite(trace, flags), { procs, modules: [lock.module], notify, signal });
  try {
    const [plan, ...others] = plans;
    if (!plan || others.length > 0) throw new UsageError('replay takes one filesystem');
    const timing = resolveTiming(trace.timing, lock, plan.pace);
    return await withSearchSite(plan, signal, async (_, make) => {
      const site = make(lock, timing, procs, 0);
      await site.resources.pool.prepare(lock, 0);
      return { ...(await replay(trace, site)), trace };
    });
  } finally {
    await Promise.all(plans.map((plan) => plan.discard()));
  }
}
