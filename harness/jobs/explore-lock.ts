// The search of one lock within one set of bounds, from its start to its rows.
import type { SearchEnd } from '../explore/conclusion.ts';
import type { Finding } from '../explore/driver/findings.ts';
import type { SearchSite } from '../explore/driver/search-site.ts';
import { Exploration, type Explorer } from '../explore/exploration.ts';
import type { ExploreRow } from '../explore/explore-row.ts';
import type { SearchPlan } from '../explore/search-plan.ts';
import { underTracer } from '../loading/traced.ts';
import type { LockUnderTest } from '../run/lock-under-test.ts';
import { resolveTiming } from '../run/plan.ts';
import { round } from '../support/numbers.ts';

import type { ResultLog } from './search-log.ts';

export const STATE_ELSEWHERE = 'the lock has a setUp, so its state is not in the directory';

function findObstacle({ unsupported, failure, info }: LockUnderTest): SearchEnd | undefined {
  if (info.setsUp) return { end: 'unsupported', detail: STATE_ELSEWHERE };
  if (unsupported !== undefined) return { end: 'unsupported', detail: unsupported };
  return failure === undefined ? undefined : { end: 'error', detail: failure };
}

interface Searched {
  exploration: Explorer;
  ending: SearchEnd;
  rowFor(verdict: ExploreRow['verdict'], detail: string): ExploreRow;
  add(finding: Finding): void;
}

async function createExplorer(
  where: SearchSite,
  plan: SearchPlan,
  onFinding: (finding: Finding) => void,
): Promise<Explorer> {
  // The other strategies gain more from one model that knows every step.
  if (plan.strategy === 'plain') {
    const { planRunners, SharedExploration } = await import('../explore/shares/shared-exploration.ts');
    const wrappers = planRunners(where, plan);
    if (wrappers.length > 0) return new SharedExploration(where, plan, onFinding, wrappers);
  }
  return new Exploration(where, plan, onFinding);
}

/** Saves each finding but an error as soon as it is confirmed. */
async function search(where: SearchSite, plan: SearchPlan, widens: boolean, log: ResultLog): Promise<Searched> {
  const { lock, site } = where.setting;
  const rowFor = (verdict: ExploreRow['verdict'], detail: string, bounds = plan.bounds): ExploreRow => {
    const effort = { schedules: exploration.schedules, seconds: round(exploration.elapsedMs / 1000, 2) };
    const held_by = lock.isTraced ? 'tracer' : 'interceptor';
    return { lock: lock.info.name, fs: site.facts.fs, ...bounds, verdict, ...effort, detail, held_by };
  };
  const add = (finding: Finding): void =>
    log.add(rowFor(finding.trace.verdict, finding.trace.detail, widens ? finding.bounds : plan.bounds), finding);
  const exploration = await createExplorer(where, plan, (finding) => finding.trace.verdict !== 'error' && add(finding));
  const ending = findObstacle(lock) ?? (await exploration.run());
  where.signal.throwIfAborted();
  return { exploration, ending, rowFor, add };
}

/** A module that works out of the interceptor's sight is searched again under the tracer, in the time that is left. */
async function searchInSight(where: SearchSite, plan: SearchPlan, widens: boolean, log: ResultLog): Promise<Searched> {
  const { lock, site } = where.setting;
  const saved = log.results.length;
  const first = await search(where, plan, widens, log);
  const { needsTracer, detail } = first.ending;
  if (!needsTracer || lock.isTraced || log.results.length > saved || site.facts.fs === 'ssh') return first;
  log.listener.notify?.(`${lock.info.name} works out of the interceptor's sight, so it is searched under the tracer`);
  const traced = underTracer(lock);
  const timing = resolveTiming(where.setting.timing, traced, site.pace);
  const budgetMs = Math.max(plan.budgetMs - first.exploration.elapsedMs, plan.budgetMs / 2);
  const second = await search(
    { ...where, setting: { ...where.setting, lock: traced, timing } },
    { ...plan, budgetMs },
    widens,
    log,
  );
  if (second.ending.end === 'unsupported' && second.exploration.schedules === 0)
    second.ending.detail = `${detail}; ${second.ending.detail}`;
  return second;
}

export async function exploreLock(where: SearchSite, plan: SearchPlan, widens: boolean, log: ResultLog): Promise<void> {
  const { lock, site } = where.setting;
  const first = log.results.length;
  log.listener.onSearch?.(lock.info.name, site.facts.fs, lock.isTraced);
  const { exploration, ending, rowFor, add } = await searchInSight(where, plan, widens, log);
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
