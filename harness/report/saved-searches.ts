// The searches of `lockrace explore`, as a folder has them.
import { dirname, isAbsolute, join } from 'node:path';
import { readTrace } from '../explore/read-trace.ts';
import type { Trace } from '../explore/trace.ts';
import type { Manifest } from '../results/manifest.ts';
import { readTable } from '../results/read-csv.ts';
import { UsageError } from '../support/errors.ts';
import { caveatsOfSite } from './caveats.ts';
import type { Caveat } from './groups.ts';

const SHOWN = ['lock', 'fs', 'procs', 'crashes', 'pauses', 'verdict', 'schedules', 'seconds'] as const;

export type Search = Record<(typeof SHOWN)[number] | 'trace' | 'detail', string> & { found?: Trace; caveats: Caveat[] };

export function readSearches(file: string, { filesystems }: Manifest): Search[] {
  return readTable(file, [...SHOWN, 'trace'], ['detail']).map((row) => {
    if (isAbsolute(row.trace) || row.trace.split(/[\\/]/).includes('..')) {
      throw new UsageError(`${file} is damaged: the trace ${row.trace} is outside its folder`);
    }
    const caveats = caveatsOfSite(filesystems.find(({ fs }) => fs === row.fs));
    return { ...row, caveats, found: row.trace ? readTrace(join(dirname(file), row.trace)) : undefined };
  });
}
