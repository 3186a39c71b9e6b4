import { median } from '../../support/numbers.ts';
import { baselineSeconds, describeRatio } from '../baseline.ts';
import { type Figure, measure } from '../measure.ts';

const COMMAND = '--trials 30 --procs 30';
const RUNS = 3;

function middleOf(values: readonly number[]): number {
  return median(values.toSorted((a, b) => a - b)) as number;
}

/** Sampling memory slows the workers, so that has a run of its own. */
export default async function* defaultCommand(): AsyncGenerator<Figure> {
  const baselines: number[] = [];
  const times: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    baselines.push(await baselineSeconds());
    times.push((await measure(COMMAND)).seconds);
  }
  const [seconds, baseline] = [middleOf(times), middleOf(baselines)];
  yield {
    name: `the default command, the median of ${RUNS} runs`,
    measured: describeRatio(seconds, baseline),
    target: 'at most 3x',
    met: seconds <= 3 * baseline,
  };
  const { totalMb } = await measure(COMMAND, 'family');
  yield {
    name: '  peak memory of all processes (PSS)',
    measured: `${totalMb.toFixed(0)} MB`,
    target: 'under 2 GB',
    met: totalMb > 0 && totalMb < 2000,
  };
}
