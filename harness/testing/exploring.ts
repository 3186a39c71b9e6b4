// Runs the explore and replay jobs for tests.
import { join } from 'node:path';
import { catalogue } from '../catalogue.ts';
import { exploreJob } from '../jobs/explore-job.ts';
import { replayJob } from '../jobs/replay-job.ts';
import { tempDir } from './cli.ts';

/** With `until`, the search is stopped as soon as it has confirmed those verdicts. Only a hang reaches the budget. */
export async function explore(flags: Record<string, unknown>, ...until: string[]) {
  const out = join(tempDir(), 'run');
  const stop = new AbortController();
  const missing = new Set(until);
  const onResult = ({ row }) => missing.delete(row.verdict) && missing.size === 0 && stop.abort('found');
  const { results, failure } = await exploreJob({ budget: '4m', ...flags, out }, catalogue, {
    signal: stop.signal,
    onResult,
  });
  if (failure) throw failure;
  const find = (verdict: string) => {
    const result = results.find(({ row }) => row.verdict === verdict);
    if (!result) throw new Error(`no ${verdict} among ${JSON.stringify(results.map(({ row }) => row))}`);
    return { ...result, file: join(out, result.row.trace ?? '') };
  };
  return { out, rows: results.map(({ row }) => row), verdicts: results.map(({ row }) => row.verdict).sort(), find };
}

export function replay(file: string, flags = {}) {
  return replayJob(file, flags, catalogue, { signal: new AbortController().signal });
}
