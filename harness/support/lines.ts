import type { Readable } from 'node:stream';

/** Returns a function that takes text in pieces, and calls `onLine` for each whole line. */
export function splitLines(onLine: (line: string) => void): (chunk: string) => void {
  let rest = '';
  return (chunk: string): void => {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) onLine(line);
  };
}

/** A last line that the writer's death cut short is dropped. */
export function readLines(stream: Readable, onLine: (line: string) => void): void {
  stream.setEncoding('utf8').on('data', splitLines(onLine));
}
