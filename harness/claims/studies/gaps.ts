// Failover at the article's real times: 9 s, 3 s and 3 s, whole seconds, three processes.
import type { RunFlags } from '../../jobs/run-flags.ts';
import type { Experiment } from '../../run/experiment.ts';
import type { Trial } from '../../run/trial.ts';
import { median } from '../../support/numbers.ts';
import {
  ARTICLES,
  type ClaimRow,
  gapsAtMost,
  notTested,
  type Outcome,
  only,
  type RunTrials,
  sortedValues,
  type Trials,
} from '../claim.ts';

const article = ARTICLES.lease;
const SETTING: RunFlags = {
  locks: 'lease',
  procs: '3',
  lease: '9s',
  renew: '3s',
  watch: '3s',
  'lock-option': ['whole-seconds=true'],
};
const METHOD = '9 s / 3 s / 3 s, whole-second expiry, 3 processes';
/** A bound counts as broken only beyond what scheduling could add. */
const LEEWAY_MS = 250;

/** A lease renewed just after a whole second lasts nearly ten, and the watchers look just before it ends. */
const worstPhase: Experiment = {
  name: 'kill-at-worst-phase',
  description: 'The leader gets kill -9 just after a renewal, with the watchers at the worst phase.',

  async run(trial: Trial): Promise<void> {
    const leader = await trial.startOne();
    const watchers = await trial.start(trial.procs - 1);
    await trial.sleep(1020 - (Date.now() % 1000));
    await trial.lead(leader);
    await trial.watch(watchers, () => 800 / trial.timing.watchMs);
    await trial.until(() => trial.events.some(({ type }) => type === 'renewed'), trial.timing.leaseMs);
    await trial.kill(leader);
    await trial.awaitSuccessor(watchers);
  },
};

const seconds = (ms: number | undefined): string => `${((ms ?? Number.NaN) / 1000).toFixed(2)} s`;

type Rule = (gaps: number[]) => Outcome['verdict'];

function judgeGaps(trials: Trials, rule: Rule): Outcome {
  const gaps = sortedValues(trials, 'gap_ms');
  if (gaps.length === 0) return notTested(trials.why);
  const figure = `${seconds(gaps[0])} to ${seconds(gaps.at(-1))}, median ${seconds(median(gaps))}, in ${gaps.length} trials`;
  const wedged = trials.judged.filter((row) => row.wedged).length;
  return { our_figure: wedged > 0 ? `${figure}; ${wedged} more wedged` : figure, verdict: rule(gaps) };
}

function spans(ms: number): Rule {
  return (gaps: number[]): Outcome['verdict'] =>
    gaps.some((gap) => gap <= ms) && gaps.some((gap) => gap >= ms) ? 'reproduced' : 'refuted';
}

export default async function* gaps(run: RunTrials): AsyncGenerator<ClaimRow> {
  const random = await run('gaps', { ...SETTING, exp: 'kill,term', trials: '45' });
  const method = `${METHOD}, random phases; the article's one figure agrees if it lies within our range`;
  yield {
    article,
    id: 'gap-kill',
    claim: 'After kill -9 nobody leads for about the length of the lease.',
    article_figure: '9.53 s',
    ...judgeGaps(only(random, { experiment: 'kill' }), spans(9530)),
    method: `kill, ${method}`,
  };
  const graceful = only(random, { experiment: 'term' });
  yield {
    article,
    id: 'gap-term',
    claim: 'After SIGTERM and a release, the gap is far shorter.',
    article_figure: '0.31 s',
    ...judgeGaps(graceful, spans(310)),
    method: `term, ${method}`,
  };
  yield {
    article,
    id: 'gap-term-bound',
    claim: 'After SIGTERM the gap is at most one watch interval.',
    article_figure: '3 s',
    ...judgeGaps(graceful, () => gapsAtMost(3000 + LEEWAY_MS, graceful)),
    method: `term, ${METHOD}; ${LEEWAY_MS} ms allowed for scheduling`,
  };

  const aimed = await run('gaps-worst', { ...SETTING, exp: worstPhase.name, trials: '10' }, { experiment: worstPhase });
  yield {
    article,
    id: 'gap-kill-bound',
    claim: 'After kill -9 the gap is at most the lease plus one watch interval.',
    article_figure: '12 s',
    ...judgeGaps(aimed, () => gapsAtMost(12_000 + LEEWAY_MS, aimed)),
    method: `${METHOD}, phases aimed at the worst case, refuted if most trials exceed the bound by ${LEEWAY_MS} ms; whole seconds and a strict comparison add up to 1 s`,
  };
}
