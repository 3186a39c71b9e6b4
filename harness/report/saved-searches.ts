// The searches of `lockrace explore`, as a folder has them.
import { dirname, isAbsolute, join } from 'node:path';
import { readTrace, type Trace } from '../explore/trace.ts';
import { UsageError } from '../support/errors.ts';
import { readTable } from './saved-tables.ts';

export const SHOWN = ['lock', 'fs', 'procs', 'crashes', 'pauses', 'verdict', 'schedules', 'seconds', 'steps'] as const;

export type Search = Record<(typeof SHOWN)[number] | 'trace', string> & { found?: Trace };

export function readSearches(file: string): Search[] {
  return readTable(file, [...SHOWN, 'trace']).map((row) => {
    if (isAbsolute(row.trace) || row.trace.split(/[\\/]/).includes('..')) {
      throw new UsageError(`${file} is damaged: the trace ${row.trace} is outside its folder`);
    }
    return { ...row, found: row.trace ? readTrace(join(dirname(file), row.trace)) : undefined };
  });
}
