// A history on disk: a header line, a line for each event, and an end line that shows the file is whole.
import { HISTORY_VERSION, type History } from './events.ts';

export const FORMAT = 'lockrace-history';

export function formatHistory({ header, events }: History): string {
  const lines = [{ format: FORMAT, version: HISTORY_VERSION, ...header }, ...events, { end: events.length }];
  return `${lines.map((line) => JSON.stringify(line)).join('\n')}\n`;
}
