import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type Figure, measure } from '../measure.ts';

/** The hardest case for the page: nearly every trial fails, with up to thirty holds. */
export default async function* report(): AsyncGenerator<Figure> {
  const run = await measure('--exp race --locks stat-then-create --trials 10000 --procs 30');
  const { seconds, runnerMb, out } = await measure(`report ${run.out}`, 'runner');
  yield {
    name: 'report of 10,000 trials of 30 processes',
    measured: `${seconds.toFixed(1)} s, ${((100 * seconds) / run.seconds).toFixed(0)}% of the run's time`,
    target: 'under 10 s',
    met: seconds < 10,
  };
  const pageMb = statSync(join(out, 'report.html')).size / 1e6;
  yield { name: '  its page', measured: `${pageMb.toFixed(1)} MB`, target: 'under 4 MB', met: pageMb < 4 };
  yield { name: '  peak memory', measured: `${runnerMb.toFixed(0)} MB` };
}
