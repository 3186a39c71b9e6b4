// What a trace's file may hold.
import { z } from 'zod';
import { VARIATION_NAMES } from './variations.ts';

const count = z.int().min(0);
const duration = z
  .int()
  .min(1)
  .max(366 * 24 * 60 * 60_000);

const turn = {
  /** An index into the trace's `contenders`. */
  who: count,
  /** Set on the step with which an acquire, renew or release returned. */
  outcome: z.enum(['acquired', 'finished', 'refused', 'renewed', 'lost', 'released', 'error']).optional(),
};

export const stepSchema = z.discriminatedUnion('type', [
  /**
   * The contender starts something. `timer` wakes it, for a timer or a watcher of its own. `check` and `write` are the two halves
   * of an update of the protected resource, and `skip` leaves both out; or with `of`, a renewal or a timer.
   */
  z.object({
    type: z.literal('begin'),
    name: z.enum(['acquire', 'renew', 'release', 'timer', 'check', 'write', 'skip']),
    of: z.enum(['renew', 'timer']).optional(),
    ...turn,
  }),
  /** One intercepted call. `path` is masked as in a history; `result` is `ok` or an errno; `source` is `file:line`.
   * Under the tracer paths are as they were, and `source` is a program's name. */
  z.object({
    type: z.literal('call'),
    name: z.string(),
    path: z.string(),
    result: z.string(),
    source: z.string().optional(),
    /** `path` for people, with a contender's name for each part that is made from its pid or id. */
    shown: z.string().optional(),
    /** It is the call that did the harm. */
    fatal: z.boolean().optional(),
    ...turn,
  }),
  z.object({ type: z.literal('kill'), who: count }),
  /** Every contender is held while time passes. */
  z.object({ type: z.literal('pause'), ms: duration }),
  /** All have ended, and --invariant is asked. */
  z.object({ type: z.literal('invariant') }),
]);

const contenderSchema = z.object({
  name: z.string(),
  role: z.enum(['dead-holder', 'contender', 'newcomer']),
  host: count,
  /** Its place in the order of pids and ids. Without ranks, that is the order of appearance. */
  rank: count.max(89).optional(),
  /** In a wedge: it goes on waiting to the end, and never gets the lock. */
  waits: z.boolean().optional(),
});

export const traceSchema = z.object({
  format: z.literal('lockrace-trace'),
  version: z.literal(1),
  lockraceVersion: z.string(),
  verdict: z.enum(['multi-leader', 'damaged', 'wedged', 'error']),
  /** The finding in words. */
  detail: z.string(),
  /** `spec` is what followed --locks. */
  lock: z.object({
    name: z.string(),
    spec: z.string().min(1),
    version: z.string().optional(),
    options: z.record(z.string(), z.string()),
    setup: z.string().optional(),
    invariant: z.string().optional(),
    /** Shows that this user's own lockrace wrote the commands above. */
    seal: z.string().optional(),
  }),
  /** Set if the tracer held the calls. `quiet` has the looks that were no steps. */
  tracer: z.object({ quiet: z.array(z.string()) }).optional(),
  /** Whether its pauses and sleeps were waited out when it was confirmed. Without this, they were. */
  waits: z.enum(['real', 'simulated']).optional(),
  fs: z.string(),
  hosts: z.int().min(1),
  /** The flags that shaped an NFS mount, if any were given. */
  mount: z.object({ 'nfs-version': z.string().optional(), 'mount-options': z.string().optional() }).optional(),
  timing: z.object({ leaseMs: duration, renewMs: duration, watchMs: duration, wedgeAfterMs: duration }),
  /** What the schedule needs to be otherwise than usual. */
  variation: z.enum(VARIATION_NAMES).optional(),
  /** The others, if it needs several. */
  moreVariations: z.array(z.enum(VARIATION_NAMES)).optional(),
  /** In order of appearance. The `newcomer` arrives when all others are done, to see whether the lock can be had. */
  contenders: z.array(contenderSchema).min(1).max(16),
  steps: z.array(stepSchema).min(1),
});
