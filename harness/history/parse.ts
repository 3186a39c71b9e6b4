// Reads a history back. It is apart from writing one, so that a run does not load zod.
import type { z } from 'zod';
import { HarnessError } from '../support/errors.ts';
import { HISTORY_VERSION, type History } from './events.ts';
import { FORMAT } from './file.ts';
import { HEADER, schemaOfEvent } from './schema.ts';

function parseLine(line: string, number: number, file: string): Record<string, unknown> {
  try {
    const value = JSON.parse(line);
    if (typeof value === 'object' && value !== null) return value;
  } catch {}
  throw new HarnessError(`${file} is cut short or damaged at line ${number}`);
}

function check(schema: z.ZodType, value: unknown, number: number, file: string): void {
  const issue = schema.safeParse(value).error?.issues[0];
  if (issue) throw new HarnessError(`${file} is damaged at line ${number}: ${issue.path.join('.')}: ${issue.message}`);
}

/** `file` names the history in errors. */
export function parseHistory(text: string, file: string): History {
  const [first = '', ...rest] = text.trim().split('\n');
  const { format, version, ...header } = parseLine(first, 1, file);
  if (format !== FORMAT || typeof version !== 'number') throw new HarnessError(`${file} is not a lockrace history`);
  if (version > HISTORY_VERSION) {
    throw new HarnessError(`${file} has format ${version}, newer than this lockrace reads; upgrade lockrace`);
  }
  const events = rest.map((line, index) => parseLine(line, index + 2, file));
  if (events.pop()?.end !== events.length) throw new HarnessError(`${file} is cut short: its end line is missing`);
  check(HEADER, header, 1, file);
  for (const [index, event] of events.entries()) check(schemaOfEvent(event.type), event, index + 2, file);
  // The lines themselves, not the schemas' copies, so that fields which they do not name are kept.
  return { header, events } as unknown as History;
}
