// A trace: one schedule that shows a finding, as a file that can be attached to a bug report and replayed elsewhere.
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import type { Stop } from '../calls/held-contender.ts';
import { causeOf, UsageError } from '../support/errors.ts';
import { VARIATION_NAMES, type Variation } from './variations.ts';

export const TRACE_FORMAT = 'lockrace-trace';
export const TRACE_VERSION = 1;
/** A trace with longer waits than this is followed under the virtual clock. */
export const MAX_REAL_WAIT_MS = 15_000;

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

const stepSchema = z.discriminatedUnion('type', [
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

const traceSchema = z.object({
  format: z.literal(TRACE_FORMAT),
  version: z.literal(TRACE_VERSION),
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

export type Trace = z.infer<typeof traceSchema>;
export type TraceStep = z.infer<typeof stepSchema>;
export type TraceVerdict = Trace['verdict'];

export function variationsOf({ variation, moreVariations = [] }: Trace): Variation[] {
  return variation ? [variation, ...moreVariations] : moreVariations;
}

/** The step that a contender at `stop` would take, with no result yet. */
export function toTraceStep(who: number, stop: Stop): TraceStep & { type: 'call' | 'begin' } {
  if (stop.at === 'call') return { type: 'call', who, name: stop.call.name, path: stop.call.label, result: '' };
  return { type: 'begin', who, name: stop.at === 'begin' ? stop.action : 'timer' };
}

/** One step a line, so that two traces can be compared with diff. */
export function formatTrace({ steps, ...rest }: Trace): string {
  const lines = steps.map((step) => `    ${JSON.stringify(step)}`).join(',\n');
  return `${JSON.stringify(rest, null, 2).slice(0, -2)},\n  "steps": [\n${lines}\n  ]\n}\n`;
}

/** `file` names the trace in errors, which are UsageErrors. */
export function parseTrace(text: string, file: string): Trace {
  let value: { format?: unknown; version?: unknown } | null;
  try {
    value = JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch {
    throw new UsageError(`${file} is cut short or damaged: it is not valid JSON`);
  }
  if (value?.format !== TRACE_FORMAT) throw new UsageError(`${file} is not a lockrace trace`);
  if (typeof value.version === 'number' && value.version > TRACE_VERSION) {
    throw new UsageError(`${file} has format ${value.version}, newer than this lockrace reads; upgrade lockrace`);
  }
  const { data: trace, error } = traceSchema.safeParse(value);
  if (!trace)
    throw new UsageError(`${file} is damaged at ${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);
  const stray = trace.steps.findIndex((step) => 'who' in step && step.who >= trace.contenders.length);
  if (stray >= 0) throw new UsageError(`${file} is damaged at steps.${stray}.who: there is no such contender`);
  return trace;
}

export function readTrace(file: string): Trace {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw new UsageError(`cannot read the trace ${file}: ${causeOf(error)}`);
  }
  // Windows PowerShell saves redirected text as UTF-16.
  return parseTrace(bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf16le' : 'utf8'), file);
}
