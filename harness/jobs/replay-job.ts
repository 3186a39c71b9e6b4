// The replay job: follow a saved trace with the lock as it is today.
import { type Replay, replay } from '../explore/driver/replay.ts';
import { withSearchSite } from '../explore/driver/search-site.ts';
import { readTrace, type Trace } from '../explore/trace.ts';
import { planSites, SITE_FLAGS } from '../hosts/sites.ts';
import { resolveLocks } from '../loading/resolve-locks.ts';
import type { LockUnderTest } from '../run/lock-under-test.ts';
import { resolveTiming } from '../run/plan.ts';
import { UsageError } from '../support/errors.ts';
import type { Catalogue } from './catalogue.ts';
import { COMMON_FLAGS, type FlagSpecs, type FlagValues, parseLockOptions } from './flags.ts';

export const REPLAY_FLAGS = {
  locks: { type: 'string', describe: 'The lock or module path to replay with', defaultDescription: "the trace's" },
  ...SITE_FLAGS,
  fs: { ...SITE_FLAGS.fs, defaultDescription: "the trace's" },
  'lock-option': COMMON_FLAGS['lock-option'],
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

async function findLock(trace: Trace, flags: ReplayFlags, catalogue: Catalogue): Promise<LockUnderTest> {
  const spec = flags.locks ?? trace.lock.spec;
  // A trace may come from anyone, and must not be able to name a program to run.
  if (/(^|,)\s*cmd:/i.test(spec)) throw new UsageError('replay cannot hold the calls of a cmd: lock');
  const options = { ...trace.lock.options, ...parseLockOptions(flags['lock-option']) };
  const [lock, ...others] = await resolveLocks(spec, catalogue.locks, options).catch((error: unknown) => {
    if (flags.locks !== undefined || !(error instanceof UsageError)) throw error;
    throw new UsageError(`${error.message}; say where the trace's lock is with --locks`);
  });
  if (!lock || others.length > 0) throw new UsageError('replay takes one lock');
  if (lock.unsupported) throw new UsageError(`cannot use the lock ${spec}: ${lock.unsupported}`);
  return lock;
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
