// A trace: one schedule that shows a finding, as a file that can be attached to a bug report and replayed elsewhere.
import type { z } from 'zod';
import type { Stop } from '../calls/held-contender.ts';
import type { stepSchema, traceSchema } from './trace-schema.ts';
import type { Variation } from './variations.ts';

export const TRACE_FORMAT = 'lockrace-trace';
export const TRACE_VERSION = 1;
/** A trace with longer waits than this is followed under the virtual clock. */
export const MAX_REAL_WAIT_MS = 15_000;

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

/** The flags that name all the commands of a trace. */
export function listCommandFlags({ spec, setup, invariant }: Trace['lock']): string[] {
  const given = Object.entries({ locks: spec, setup, invariant });
  return given.flatMap(([flag, text]) => (text === undefined ? [] : [`--${flag}`, text]));
}

/** One step a line, so that two traces can be compared with diff. */
export function formatTrace({ steps, ...rest }: Trace): string {
  const lines = steps.map((step) => `    ${JSON.stringify(step)}`).join(',\n');
  return `${JSON.stringify(rest, null, 2).slice(0, -2)},\n  "steps": [\n${lines}\n  ]\n}\n`;
}
