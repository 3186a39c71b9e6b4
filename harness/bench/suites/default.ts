import { baselineSeconds, describeRatio } from '../baseline.ts';
import { type Figure, measure } from '../measure.ts';

export default async function* defaultCommand(): AsyncGenerator<Figure> {
  const baseline = await baselineSeconds();
  const { seconds, totalMb } = await measure('--trials 30 --procs 30', 'family');
  const measured = describeRatio(seconds, baseline);
  yield { name: 'the default command', measured, target: 'at most 3x', met: seconds <= 3 * baseline };
  yield {
    name: '  peak memory of all processes (PSS)',
    measured: `${totalMb.toFixed(0)} MB`,
    target: 'under 2 GB',
    met: totalMb > 0 && totalMb < 2000,
  };
}
