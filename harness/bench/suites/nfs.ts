import { execa } from 'execa';
import { readManifest } from '../../results/read-folder.ts';
import { baselineSeconds, describeRatio } from '../baseline.ts';
import { type Figure, type Measurement, measure, readCsv } from '../measure.ts';
import { packedCommand } from '../packed.ts';

const TRIALS = 600;

function secondsToFirstTrial(run: Measurement): number {
  const starts = readCsv(run, 'trials.csv').map((row) => Date.parse(row.started_at ?? ''));
  return (Math.min(...starts) - run.startedAt) / 1000;
}

export default async function* nfs(): AsyncGenerator<Figure> {
  await execa(process.execPath, [await packedCommand(), 'guest'], { stderr: 'inherit' });
  const baseline = await baselineSeconds();

  const small = await measure('--fs nfs-reexport --exp race --locks o-excl --trials 1 --procs 2');
  const toFirst = secondsToFirstTrial(small);
  yield {
    name: `re-export (${readManifest(small.out).filesystems[0]?.accelerator}): to a first trial of 2`,
    measured: describeRatio(toFirst, baseline),
    target: 'at most 0.5x',
    met: toFirst <= baseline / 2,
  };

  const full = await measure('--fs nfs-reexport --trials 30 --procs 30', 'family');
  const verdicts = readCsv(full, 'trials.csv').map(({ verdict }) => verdict);
  const [errors, doubts = 0] = ['error', 'inconclusive'].map((kind) => verdicts.filter((one) => one === kind).length);
  yield {
    name: 're-export: the default command',
    measured: describeRatio(full.seconds, baseline),
    target: 'at most 60x',
    met: full.seconds <= 60 * baseline,
  };
  yield { name: '  to its first trial, of 30', measured: describeRatio(secondsToFirstTrial(full), baseline) };
  yield {
    name: '  trials, errors, inconclusive',
    measured: `${verdicts.length}, ${errors}, ${doubts}`,
    target: `${TRIALS}, none, under 2%`,
    met: verdicts.length === TRIALS && errors === 0 && doubts < 0.02 * TRIALS,
  };
  yield {
    name: '  peak memory of all processes (PSS)',
    measured: `${full.totalMb.toFixed(0)} MB`,
    target: 'under 3 GB',
    met: full.totalMb > 0 && full.totalMb < 3000,
  };
}
