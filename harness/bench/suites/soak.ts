import { type Figure, measure, readCsv } from '../measure.ts';

const LOCKS = ['mkdir', 'lease-fenced', 'queue', 'flock'];
const HOLDS = 50_000;

/** Runs until each lock has been held 50,000 times under random kills and stops. */
export default async function* soak(): AsyncGenerator<Figure> {
  for (const lock of LOCKS) {
    const rows: Record<string, string>[] = [];
    let holds = 0;
    for (let round = 0; holds < HOLDS && round < 50; round++) {
      const batch = readCsv(
        await measure(`--exp soak --locks ${lock} --procs 5 --trials 5 --lease 200ms`),
        'trials.csv',
      );
      holds += batch.reduce((sum, row) => sum + (row.verdict === 'ok' ? Number(row.acquisitions) : 0), 0);
      rows.push(...batch);
    }
    const accused = rows.filter((row) => ['multi-leader', 'damaged', 'wedged'].includes(row.verdict ?? '')).length;
    const measured = `${holds} holds, ${accused} of ${rows.length} trials accused`;
    yield { name: `soak: ${lock}`, measured, target: '50,000 and none', met: holds >= HOLDS && accused === 0 };
  }
}
