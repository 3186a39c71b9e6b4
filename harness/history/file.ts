// A history on disk: a header line, a line for each event, and an end line that shows the file is whole.
import { HarnessError } from '../support/errors.ts';
import { HISTORY_VERSION, type History, type HistoryEvent } from './events.ts';

const FORMAT = 'lockrace-history';

export function formatHistory({ header, events }: History): string {
  const lines = [{ format: FORMAT, version: HISTORY_VERSION, ...header }, ...events, { end: events.length }];
  return `${lines.map((line) => JSON.stringify(line)).join('\n')}\n`;
}

function parseLine(line: string, number: number, file: string): Record<string, unknown> {
  try {
    const value = JSON.parse(line);
    if (typeof value === 'object' && value !== null) return value;
  } catch {}
  throw new HarnessError(`${file} is cut short or damaged at line ${number}`);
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
  const bad = events.findIndex((event) => typeof event.type !== 'string' || typeof event.t !== 'number');
  if (bad >= 0) throw new HarnessError(`${file} is damaged at line ${bad + 2}`);
  return { header, events: events as unknown as HistoryEvent[] } as unknown as History;
}
