// Takes in an audit's searches. The first has the bounds that must be covered, and the second goes as far as it can.
import type { SearchEnd } from '../explore/conclusion.ts';
import type { ExploreRow } from '../explore/explore-row.ts';
import { covers, describeBounds, widestOf } from '../explore/model/bounds.ts';
import type { Bounds } from '../explore/model/state.ts';
import type { Trace } from '../explore/trace.ts';
import { formatTraceTable } from '../explore/trace-table.ts';
import { countOf } from '../support/words.ts';
import { type Check, type Gap, type Observation, SEARCH } from './check.ts';
import { questionOf } from './questions.ts';

export const LEAST_BOUNDS: Bounds = { procs: 2, rounds: 1, crashes: 1, pauses: 0 };

const ASKS = ['exclusion', 'handover', 'crash'] as const;

export class SearchCheck {
  readonly observations: Observation[] = [];

  private readonly endings: SearchEnd[] = [];
  private schedules = 0;

  /** No later search could do better: the lock is out of sight, or fails. */
  get isStuck(): boolean {
    return this.endings.some(({ end }) => end === 'unsupported' || end === 'error' || end === 'stopped');
  }

  get isCovered(): boolean {
    return this.endings.some(
      ({ end, covered = [] }) => end === 'stopped' || covered.some((one) => covers(one, LEAST_BOUNDS)),
    );
  }

  addFinding({ detail, trace: evidence = '' }: ExploreRow, trace: Trace): void {
    const { verdict, steps, contenders } = trace;
    if (this.observations.some((one) => one.verdict === verdict)) return;
    const followsDeath =
      steps.some(({ type }) => type === 'kill') || contenders.some(({ role }) => role === 'dead-holder');
    const needsPause = verdict !== 'wedged' && !followsDeath && steps.some(({ type }) => type === 'pause');
    this.observations.push({
      experiment: SEARCH,
      variant: '',
      verdict,
      question: needsPause ? 'pause' : questionOf(ASKS, verdict, followsDeath),
      detail,
      evidence,
      calls: formatTraceTable(trace),
      isExplained: false,
      followsDeath,
    });
  }

  addEnding(ending: SearchEnd, schedules: number): void {
    this.endings.push(ending);
    this.schedules += schedules;
  }

  /** `cutShort` is why a search did not get to its end, if one did not. */
  conclude(cutShort: Gap, inapplicable?: string): Check {
    const { endings, observations, schedules } = this;
    const widest = widestOf(endings.flatMap(({ covered = [] }) => covered));
    const assumed = endings.findLast((one) => one.assumed?.length)?.assumed;
    const tried = [
      countOf(schedules, 'schedule'),
      ...(widest.length > 0 ? [`covered in full: ${widest.map(describeBounds).join('; ')}`] : []),
      ...(assumed ? [`assumed: ${assumed.join('; ')}`] : []),
    ].join('; ');
    const gap = this.isCovered || inapplicable ? undefined : this.findGap(cutShort);
    const recoversLate = endings.some((one) => one.recoversLate);
    return {
      experiment: SEARCH,
      asks: ASKS,
      recoversLate,
      trials: 0,
      schedules,
      tried,
      observations,
      inapplicable,
      gap,
    };
  }

  private findGap(cutShort: Gap): Gap {
    const last = this.endings.at(-1);
    if (!last) return cutShort;
    if (last.end === 'unsupported' || last.end === 'error') return { verdict: last.end, detail: last.detail };
    return { verdict: 'budget', detail: `${describeBounds(LEAST_BOUNDS)} must be covered, but ${last.detail}` };
  }
}
