import { AssertionError } from 'node:assert';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { SearchEnd } from '../explore/conclusion.ts';
import { quoteCommand } from '../support/shell.ts';
import { type ExploreResult, exploreUntil } from './jobs.ts';
import { type ExploreOptions, type Source, toText } from './options.ts';

/** Bounds small enough to be searched to the end in a test, and time to do so on a busy machine. */
const DEFAULTS: ExploreOptions = { procs: 2, rounds: 1, crashes: 1, pauses: 1, budget: '5m' };

const NO_TAKEOVER =
  'the lock did not take over from a dead holder in the time that it was given, so no takeover was explored. If it does so later, set `pauseFor` above that time.';

/** Why the searches do not show that the lock keeps exclusion, if they do not. */
function findObjection({ folder, searches }: ExploreResult, endings: readonly SearchEnd[]): string | undefined {
  // No schedule is followed past damage, so a search that met it has not ruled out two leaders.
  const [broken] = ['multi-leader', 'damaged'].flatMap((flaw) => searches.filter(({ verdict }) => verdict === flaw));
  const row =
    broken ?? searches.find(({ verdict }) => verdict === 'error') ?? searches.find((one) => !one.keeps_exclusion);
  if (!row) return searches.length > 0 ? undefined : 'nothing was searched';
  const ending = row.verdict === 'error' ? 'error' : row.search;
  const headline = broken
    ? `${row.lock} does not keep exclusion: ${row.detail}`
    : `${row.lock} was not shown to keep exclusion: the search ended in "${ending}"`;
  // A wedge's row says nothing of why the search ended.
  if (!broken && row.verdict !== ending) return `${headline}: ${endings.find((one) => !one.keepsExclusion)?.detail}`;
  const lines = [broken ? headline : `${headline}: ${row.detail}`];
  if (row.trace) lines.push(row.table ?? '', quoteCommand(['npx', 'lockrace', 'replay', join(folder, row.trace)]));
  return lines.join('\n\n');
}

/**
 * Explores `lock`, and rejects with an AssertionError that shows the shrunk trace if two can hold it at once. It also
 * rejects on damage, or if the search did not finish. A wedge does not fail it. Without `out`, files are kept only with a trace.
 */
export async function assertExclusive(lock: Source, options: Omit<ExploreOptions, 'locks'> = {}): Promise<void> {
  const scratch = options.out === undefined ? mkdtempSync(join(tmpdir(), 'lockrace-assert-')) : undefined;
  let message: string | undefined;
  try {
    const all = { ...DEFAULTS, ...options, locks: toText(lock), out: options.out ?? scratch };
    const endings: SearchEnd[] = [];
    message = findObjection(await exploreUntil(all, 'multi-leader', (end) => endings.push(end)), endings);
    if (!message && endings.some(({ mayNeedLongerPause }) => mayNeedLongerPause))
      process.emitWarning(NO_TAKEOVER, 'lockrace');
  } finally {
    if (scratch && !message?.includes(scratch)) rmSync(scratch, { recursive: true, force: true });
  }
  if (message) throw new AssertionError({ message, stackStartFn: assertExclusive });
}
