// Opens all of a run's sites, since each round visits every one.
import type { Site } from '../hosts/host.ts';
import type { Manifest } from '../results/manifest.ts';
import { expectMs } from '../run/forecast.ts';
import type { Cell } from '../run/plan.ts';
import type { Filesystem } from '../run/rounds.ts';
import type { RunPlan } from './run-plan.ts';

/** Another copy of a site must boot and start its workers, so it is opened only for this much work. */
const WORK_PER_COPY_MS = 30_000;

type Planned = RunPlan['filesystems'][number];

function countCopies({ site, cells }: Planned, left: (cell: Cell) => number): number {
  return Math.max(1, Math.min(site.copies, Math.floor(expectMs(cells, left, 1) / WORK_PER_COPY_MS)));
}

/** `left` says how many trials a cell has still to run. */
export function expectRunMs({ filesystems }: RunPlan, left: (cell: Cell) => number): number {
  return filesystems.reduce((sum, one) => sum + expectMs(one.cells, left, countCopies(one, left)), 0);
}

export function describeSite({ sites: [site] }: Filesystem): Manifest['filesystems'][number] {
  return { ...site.facts, hosts: site.hosts.length };
}

export async function withSites<T>(
  { filesystems }: RunPlan,
  left: (cell: Cell) => number,
  use: (filesystems: Filesystem[]) => Promise<T>,
): Promise<T> {
  const opening = filesystems.map((one) => Array.from({ length: countCopies(one, left) }, () => one.site.open()));
  const attempts = await Promise.allSettled(opening.flat());
  const sites = attempts.flatMap((attempt) => (attempt.status === 'fulfilled' ? [attempt.value] : []));
  try {
    const open = filesystems.map(async ({ cells }, index): Promise<Filesystem> => {
      return { cells, sites: (await Promise.all(opening[index] as Promise<Site>[])) as Filesystem['sites'] };
    });
    return await use(await Promise.all(open));
  } finally {
    await Promise.all(sites.map((site) => site.close()));
  }
}
