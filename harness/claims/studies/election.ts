// The article's own experiment: 30 fresh processes on a free lock, 30 times.
import { exactInterval } from '../../results/interval.ts';
import { ARTICLES, type ClaimRow, happens, type Outcome, type RunTrials, type Trials, toTrials } from '../claim.ts';

const article = ARTICLES.lease;
const COLD = { exp: 'race', cold: true, procs: '30', trials: '30' };

/** A rate that depends on the machine agrees with 3 of 30 if the two 95% intervals meet. */
function compareRate(trials: Trials): Outcome {
  const seen = happens('sometimes', 'several leaders', trials, (row) => row.multi_leader);
  if (seen.verdict !== 'reproduced') return seen;
  const [low, high] = exactInterval(trials.judged.filter((row) => row.multi_leader).length, trials.judged.length);
  const [theirLow, theirHigh] = exactInterval(3, 30);
  return { ...seen, verdict: low <= theirHigh && theirLow <= high ? 'reproduced' : 'refuted' };
}

export default async function* election(run: RunTrials): AsyncGenerator<ClaimRow> {
  const warm = await run('race-warm', { exp: 'race', locks: 'stat-then-create', procs: '30', trials: '30' });
  yield {
    article,
    id: 'stat-races',
    claim: 'Looking for the file and then creating it can elect several leaders.',
    ...happens('sometimes', 'several leaders', warm, (row) => row.multi_leader),
    method: 'race, 30 warm processes released at one instant',
  };

  let cold = await run('race-cold', { ...COLD, locks: 'stat-then-create' });
  if (cold.judged.length > 0 && !cold.judged.some((row) => row.multi_leader)) {
    const more = await run('race-cold-more', { ...COLD, locks: 'stat-then-create', trials: '60' });
    cold = toTrials([...cold.all, ...more.all]);
  }
  yield {
    article,
    id: 'stat-rate',
    claim: 'With 30 freshly started processes, that happens in about one trial in ten.',
    article_figure: '3 of 30',
    ...compareRate(cold),
    method:
      'race --cold; 60 more trials if the first 30 show none; agrees if the exact 95% intervals meet. The article ran Go on a Mac',
  };

  const exclusive = await run('race-cold-o-excl', { ...COLD, locks: 'o-excl' });
  yield {
    article,
    id: 'o-excl-one-winner',
    claim: 'O_EXCL elects exactly one leader.',
    article_figure: '0 of 30 failed',
    ...happens('never', 'other than one leader', exclusive, (row) => row.max_leaders !== 1),
    method: 'race --cold, 30 processes',
  };

  const killed = await run('kill-o-excl', { exp: 'kill', locks: 'o-excl', procs: '3', trials: '12' });
  yield {
    article,
    id: 'o-excl-left-behind',
    claim: 'After kill -9 the O_EXCL file stays, and nobody can lead.',
    ...happens('always', 'wedged', killed, (row) => row.wedged),
    method: 'kill, 3 processes',
  };
}
