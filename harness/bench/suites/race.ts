import { BASELINE_TRIALS, baselineSeconds } from '../baseline.ts';
import { type Figure, type Measurement, measure, readCsv } from '../measure.ts';

const RACE = '--exp race --locks stat-then-create';
const REPEATS = 5;

function twoLeaderShare(run: Measurement): number {
  return Number(readCsv(run, 'summary.csv')[0]?.multi_leader_rate);
}

export default async function* race(): AsyncGenerator<Figure> {
  const baseline = await baselineSeconds();
  yield { name: 'baseline: 30 trials of 30 fresh processes', measured: `${baseline.toFixed(1)} s` };

  const shorts: Measurement[] = [];
  while (shorts.length < REPEATS) shorts.push(await measure(`${RACE} --trials 30 --procs 30`));
  const short = shorts.sort((a, b) => a.seconds - b.seconds)[Math.floor(REPEATS / 2)] as Measurement;
  const speedUp = baseline / short.seconds;
  const measured = `${short.seconds.toFixed(2)} s, ${speedUp.toFixed(1)}x faster`;
  yield { name: `race, 30 trials, the median of ${REPEATS} runs`, measured, target: '10x', met: speedUp >= 10 };
  const share = twoLeaderShare(short);
  yield {
    name: '  trials with two leaders',
    measured: `${(100 * share).toFixed(0)}%`,
    target: '80%',
    met: share >= 0.8,
  };

  const long = await measure(`${RACE} --trials 1000 --procs 30`, 'runner');
  const rate = 1000 / long.seconds;
  const ratio = rate / (BASELINE_TRIALS / baseline);
  yield {
    name: 'race, 1,000 trials',
    measured: `${rate.toFixed(0)}/s, ${ratio.toFixed(0)}x`,
    target: '60x',
    met: ratio >= 60,
  };
  yield { name: '  trials with two leaders', measured: `${(100 * twoLeaderShare(long)).toFixed(0)}%` };

  const longer = await measure(`${RACE} --trials 10000 --procs 30`, 'runner');
  yield {
    name: "runner's peak memory, 1,000 and 10,000 trials",
    measured: `${long.runnerMb.toFixed(0)} MB, ${longer.runnerMb.toFixed(0)} MB`,
    target: 'within 15%',
    met: longer.runnerMb <= 1.15 * long.runnerMb,
  };

  const wide = await measure(`${RACE} --trials 30 --procs 300`);
  const judged = Number(readCsv(wide, 'summary.csv')[0]?.judged_trials);
  yield {
    name: 'race, 300 processes',
    measured: `${wide.seconds.toFixed(1)} s, ${judged} of 30 judged`,
    target: 'all',
    met: judged === 30,
  };
}
