import type { Readable } from 'node:stream';

/** Returns a function that takes text in pieces, and calls `onLine` for each whole line. */
export function splitLines(onLine: (line: string) => void): (chunk: string) => void {
  let rest = '';
  return (chunk: string): void => {
    let from = 0;
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n', from)) {
      const line = rest + chunk.slice(from, end);
      rest = '';
      from = end + 1;
      onLine(line);
    }
    rest += chunk.slice(from);
  };
}

/** A last line that the writer's death cut short is dropped. */
export function readLines(stream: Readable, onLine: (line: string) => void): void {
  stream.setEncoding('utf8').on('data', splitLines(onLine));
}
