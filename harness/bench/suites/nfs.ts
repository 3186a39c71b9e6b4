import { ensureImage } from '../../hosts/nfs/image.ts';
import { type Figure, measure, readCsv } from '../measure.ts';

const RACE = '--fs nfs-reexport --exp race';

export default async function* nfs(): AsyncGenerator<Figure> {
  await ensureImage({ notify: console.error, signal: new AbortController().signal });
  process.env.LOCKRACE_ACCEL = 'tcg';

  const first = await measure(`${RACE} --locks o-excl --trials 1 --procs 2`);
  yield {
    name: 'emulated re-export: boot, two workers and one trial',
    measured: `${first.seconds.toFixed(1)} s`,
    target: '30 s',
    met: first.seconds <= 30,
  };

  const full = await measure(`${RACE} --trials 30 --procs 30`);
  const judged = readCsv(full, 'summary.csv').reduce((sum, row) => sum + Number(row.judged_trials), 0);
  yield {
    name: 'emulated re-export: race, four locks, 30 trials of 30',
    measured: `${full.seconds.toFixed(0)} s, ${judged} of 120 judged`,
    target: '300 s',
    met: full.seconds <= 300 && judged === 120,
  };
}
