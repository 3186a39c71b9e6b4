// A process that enumerates one share of a lock's schedules, with workers of its own.
import { openLocalSite } from '../../hosts/local-site.ts';
import { messageOf } from '../../support/errors.ts';
import { explainOwnLimit } from '../../support/limit-errors.ts';
import { optimiseEarly } from '../../worker/v8-flags.ts';
import { withSearchMaker } from '../driver/search-site.ts';
import { Exploration } from '../exploration.ts';
import { Share } from '../model/share.ts';
import type { ShareOrder, ShareReport } from './messages.ts';

/** A finding's row says how many schedules all the runners had run by then. */
const REPORT_EVERY_MS = 100;

let exploration: Exploration | undefined;

function report(news: Partial<ShareReport> = {}): void {
  const { schedules = 0, states = 0 } = exploration ?? {};
  // It fails only once the job has stopped listening.
  process.send?.({ schedules, states, ...news } satisfies ShareReport, () => {});
}

async function search({ dir, lock, timing, plan, index, count }: ShareOrder, signal: AbortSignal): Promise<void> {
  const share = new Share(index, count);
  const site = openLocalSite(dir);
  try {
    await withSearchMaker(site, signal, async (make) => {
      const where = make(lock, timing, plan.bounds.procs, plan.seed);
      exploration = new Exploration(where, plan, (finding) => report({ finding }), share);
      report({ end: { ending: await exploration.run(), parts: [...share.parts].sort() } });
    });
  } catch (error) {
    throw site.failure ?? error;
  } finally {
    await site.close();
  }
}

optimiseEarly();
const stop = new AbortController();
process.once('disconnect', () => stop.abort());
// The listener also keeps this process alive until the job has heard all, and closes the channel.
process.on('message', (order: ShareOrder) => {
  if (!process.connected) return;
  search(order, stop.signal).catch((error: unknown) => report({ failure: explainOwnLimit(error) ?? messageOf(error) }));
});
setInterval(report, REPORT_EVERY_MS).unref();
