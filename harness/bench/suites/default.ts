import { baselineSeconds } from '../baseline.ts';
import { type Figure, measure } from '../measure.ts';

export default async function* defaultCommand(): AsyncGenerator<Figure> {
  const baseline = await baselineSeconds();
  const { seconds, totalMb } = await measure('--trials 30 --procs 30', 'family');
  const ratio = seconds / baseline;
  const measured = `${seconds.toFixed(0)} s, ${ratio.toFixed(1)}x the baseline's ${baseline.toFixed(1)} s`;
  yield { name: 'the default command', measured, target: 'at most 5x', met: ratio <= 5 };
  yield {
    name: '  peak memory of all processes (PSS)',
    measured: `${totalMb.toFixed(0)} MB`,
    target: 'under 2 GB',
    met: totalMb > 0 && totalMb < 2000,
  };
}
