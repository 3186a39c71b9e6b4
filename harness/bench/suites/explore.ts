import { measureBareSchedules } from '../bare-schedules.ts';
import { type Figure, measure, readCsv } from '../measure.ts';

const NO_FAULTS = '--procs 2 --crashes 0 --pauses 0';
const FIND_WITHIN_S = 10;

/** The flaws of our own locks that need only ordering and crashes. */
const FLAWS: Record<string, string[]> = {
  'stat-then-create': ['multi-leader', 'wedged'],
  'o-excl': ['wedged'],
  lease: ['multi-leader', 'wedged'],
  'lease-rename': ['multi-leader'],
  'mkdir-naive': ['multi-leader', 'wedged'],
};

async function explore(args: string): Promise<Record<string, string>[]> {
  return readCsv(await measure(`explore ${args}`), 'explore.csv');
}

export default async function* exploring(): AsyncGenerator<Figure> {
  const found = await explore(`--locks ${Object.keys(FLAWS)} --budget ${FIND_WITHIN_S}s`);
  for (const [lock, verdicts] of Object.entries(FLAWS)) {
    for (const verdict of verdicts) {
      const row = found.find((one) => one.lock === lock && one.verdict === verdict);
      const measured = row ? `${row.seconds} s, ${row.steps} calls` : 'not found';
      const met = Number(row?.seconds) <= FIND_WITHIN_S;
      yield { name: `explore: ${lock}, ${verdict}`, measured, target: `${FIND_WITHIN_S} s`, met };
    }
  }

  // With no reduction every schedule is run from start to end, so this is the speed of the machinery itself.
  const [plain = {}] = await explore(`--locks mkdir ${NO_FAULTS} --strategy plain --budget 20s`);
  const rate = Number(plain.schedules) / Number(plain.seconds);
  const name = 'explore: crash-free schedules of 2 processes, mkdir';
  yield { name, measured: `${rate.toFixed(0)}/s`, target: '500/s', met: rate >= 500 };
  const { perSecond, turnsEach } = await measureBareSchedules();
  yield {
    name: '  the same lock in bare processes, with no harness',
    measured: `${perSecond.toFixed(0)}/s of ${turnsEach.toFixed(1)} turns, ${(perSecond / rate).toFixed(1)}x`,
  };

  const [reduced = {}] = await explore(`--locks mkdir ${NO_FAULTS}`);
  const atLeast = plain.verdict === 'exhausted' ? '' : 'over ';
  const ratio = Number(plain.schedules) / Number(reduced.schedules);
  yield {
    name: '  schedules to exhaust it, reduced and plain',
    measured: `${reduced.schedules} (${reduced.verdict}) and ${atLeast}${plain.schedules}: ${atLeast}${ratio.toFixed(0)}x`,
  };

  const [crashed = {}] = await explore('--locks mkdir --procs 2 --crashes 1 --budget 2m');
  yield {
    name: 'explore: mkdir, 2 processes and 1 crash',
    measured: `${crashed.verdict}, ${crashed.schedules} schedules, ${crashed.seconds} s`,
    target: 'exhausted in 120 s',
    met: crashed.verdict === 'exhausted',
  };
}
