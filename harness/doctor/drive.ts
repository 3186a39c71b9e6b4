// One attempt or release by a prober, with the lock's failure as an exception.
import type { Prober } from './prober.ts';

export class LockFailed extends Error {
  result: 'unsupported' | 'error' = 'error';
}

/** Says whether it acquired. */
export async function drive(prober: Prober, command: 'attempt' | 'release'): Promise<boolean> {
  const reports = await prober.drive(command);
  for (const report of reports) {
    if (report.type !== 'error') continue;
    const result = report.code === 'ELOCKUNSUPPORTED' ? 'unsupported' : 'error';
    throw Object.assign(new LockFailed(report.message), { result });
  }
  return reports.some(({ type }) => type === 'acquired');
}
