// The explore job: check everything, then search each lock on each site, and save findings as they are confirmed.
import type { SearchEnd } from '../explore/conclusion.ts';
import type { Finding } from '../explore/driver/findings.ts';
import { type SearchSite, withSearchSite } from '../explore/driver/search-site.ts';
import { Exploration } from '../explore/exploration.ts';
import { countCalls, EXPLORE_COLUMNS, type ExploreRow } from '../explore/explore-row.ts';
import type { SearchPlan } from '../explore/search-plan.ts';
import { formatTrace, type Trace } from '../explore/trace.ts';
import { formatHistory } from '../history/file.ts';
import { planSites } from '../hosts/sites.ts';
import { resolveLocks } from '../loading/resolve-locks.ts';
import { formatCsv } from '../results/csv.ts';
import { RunFolder } from '../results/folder.ts';
import { createManifest, type Manifest } from '../results/manifest.ts';
import type { LockUnderTest } from '../run/lock-under-test.ts';
import { messageOf } from '../support/errors.ts';
import { round } from '../support/numbers.ts';
import { type Catalogue, DEFAULT_LOCKS } from './catalogue.ts';
import { type ExploreFlags, parseWishes } from './explore-flags.ts';
import { parseLockOptions, repeatCommand } from './flags.ts';

export { EXPLORE_FLAGS, type ExploreFlags } from './explore-flags.ts';

export interface ExploreResult {
  row: ExploreRow;
  trace?: Trace;
}

export interface ExploreListener {
  /** Aborting it ends the job early, with the findings so far saved. */
  signal: AbortSignal;
  notify?(message: string): void;
  onSearch?(lock: string, fs: string): void;
  /** As soon as a finding is confirmed, or a search ends without one. */
  onResult?(result: ExploreResult, folder: string): void;
  /** After every search, whatever it found. */
  onSearched?(end: SearchEnd, schedules: number, seconds: number): void;
}

export interface ExploreOutcome {
  folder: string;
  manifest: Manifest;
  results: ExploreResult[];
  /** What stopped the job, unless it finished or was aborted. */
  failure?: unknown;
}

/** The results so far, and their files. */
class ResultLog {
  readonly results: ExploreResult[] = [];
  readonly folder: RunFolder;
  readonly listener: ExploreListener;
  private readonly mount: Trace['mount'];

  constructor(folder: RunFolder, listener: ExploreListener, flags: ExploreFlags) {
    this.mount = { 'nfs-version': flags['nfs-version'], 'mount-options': flags['mount-options'] };
    this.folder = folder;
    this.listener = listener;
  }

  add(row: ExploreRow, finding?: Finding): void {
    if (finding) {
      if (row.fs.startsWith('nfs')) finding.trace.mount = this.mount;
      const stem = `${row.lock}-${row.fs}-${row.verdict}`.replace(/[^\w-]+/g, '_').slice(-100);
      const name = this.results.some((one) => one.row.trace === `traces/${stem}.json`)
        ? `${stem}-${this.results.length}`
        : stem;
      Object.assign(row, {
        steps: countCalls(finding.trace),
        trace: `traces/${name}.json`,
        history: `histories/${name}.jsonl`,
      });
      this.folder.write(`traces/${name}.json`, formatTrace(finding.trace));
      this.folder.write(`histories/${name}.jsonl`, formatHistory(finding.history));
    }
    const result = { row, trace: finding?.trace };
    this.results.push(result);
    this.save();
    this.listener.onResult?.(result, this.folder.path);
  }

  save(): void {
    this.folder.write(
      'explore.csv',
      formatCsv(
        this.results.map(({ row }) => row),
        EXPLORE_COLUMNS,
      ),
    );
  }
}

function findObstacle({ unsupported, external, info }: LockUnderTest): SearchEnd | undefined {
  if (info.setsUp) return { end: 'unsupported', detail: 'the lock has a setUp, so its state is not in the directory' };
  const detail = unsupported ?? (external ? "the lock is another program's, whose calls cannot be seen" : undefined);
  return detail === undefined ? undefined : { end: 'unsupported', detail };
}

async function exploreLock(where: SearchSite, plan: SearchPlan, widens: boolean, log: ResultLog): Promise<void> {
  const { lock, site } = where.setting;
  const first = log.results.length;
  const rowFor = (verdict: ExploreRow['verdict'], detail: string, bounds = plan.bounds): ExploreRow => {
    const effort = { schedules: exploration.schedules, seconds: round(exploration.elapsedMs / 1000, 2) };
    return { lock: lock.info.name, fs: site.facts.fs, ...bounds, verdict, ...effort, detail };
  };
  const add = (finding: Finding): void =>
    log.add(rowFor(finding.trace.verdict, finding.trace.detail, widens ? finding.bounds : plan.bounds), finding);
  const exploration = new Exploration(where, plan, (finding) => finding.trace.verdict !== 'error' && add(finding));

  log.listener.onSearch?.(lock.info.name, site.facts.fs);
  const ending = findObstacle(lock) ?? (await exploration.run());
  where.signal.throwIfAborted();
  const { end, detail } = ending;
  const { confirmed } = exploration.findings;
  // Where exclusion is broken, calls fail as a matter of course.
  const isBroken = confirmed.has('multi-leader') || confirmed.has('damaged');
  const thrown = isBroken || ending.isBlind ? undefined : confirmed.get('error');
  if (thrown) add(thrown);
  else if (end !== 'stopped' && (log.results.length === first || (end === 'error' && !isBroken)))
    log.add(rowFor(end, detail));
  const { keepsExclusion = false, untried } = ending;
  const summary = {
    search: end,
    states: exploration.states,
    keeps_exclusion: keepsExclusion && !thrown,
    untried: untried?.join('; '),
  };
  for (const { row } of log.results.slice(first)) Object.assign(row, summary);
  log.save();
  const { schedules, seconds } = rowFor('budget', detail);
  log.listener.onSearched?.(ending, schedules, seconds);
}

/** Throws a UsageError before any search starts. A failure after that is returned, with what was saved. */
export async function exploreJob(
  flags: ExploreFlags,
  catalogue: Catalogue,
  listener: ExploreListener,
): Promise<ExploreOutcome> {
  const { signal, notify = (): void => {} } = listener;
  const { bounds: allBounds, widens, timesFor, ...common } = parseWishes(flags);
  const { seed } = common;
  const locks = await resolveLocks(
    flags.locks ?? DEFAULT_LOCKS.join(','),
    catalogue.locks,
    parseLockOptions(flags['lock-option']),
  );
  // Besides the contenders there are the dead holder and the newcomer.
  const procs = Math.max(...allBounds.map((bounds) => bounds.procs)) + 2;
  const plans = await planSites(flags, { procs, modules: locks.map(({ module }) => module), notify, signal });
  try {
    for (const { pace } of plans) for (const lock of locks) timesFor(lock, pace);
    const manifest = createManifest({
      kind: 'explore',
      command: repeatCommand(['explore'], { ...flags, seed }),
      seed,
      locks: locks.map(({ info: { name, version, description, expires }, options }) => ({
        name,
        version,
        description,
        expires,
        options,
      })),
      experiments: [],
    });
    const folder = new RunFolder(flags.out, manifest);
    const log = new ResultLog(folder, listener, flags);
    let stoppedBy: string | undefined;
    let failure: unknown;
    try {
      for (const sitePlan of plans) {
        await withSearchSite(sitePlan, signal, async (site, makeSearchSite) => {
          manifest.filesystems.push(site.facts);
          folder.saveManifest();
          for (const lock of locks) {
            const { timing, pauseMs } = timesFor(lock, site.pace);
            for (const bounds of allBounds) {
              await exploreLock(
                makeSearchSite(lock, timing, bounds.procs, seed),
                { ...common, bounds, pauseMs },
                widens,
                log,
              );
            }
          }
        });
      }
    } catch (error) {
      stoppedBy = messageOf(signal.aborted ? signal.reason : error);
      failure = signal.aborted ? undefined : error;
    }
    folder.finish(stoppedBy, () => log.save());
    return { folder: folder.path, manifest, results: log.results, failure };
  } finally {
    await Promise.all(plans.map((plan) => plan.discard()));
  }
}
