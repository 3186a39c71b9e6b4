// Reads a trace, and says what is wrong with a bad one.
import { readFileSync } from 'node:fs';
import { causeOf, UsageError } from '../support/errors.ts';
import { TRACE_FORMAT, TRACE_VERSION, type Trace } from './trace.ts';
import { traceSchema } from './trace-schema.ts';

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
