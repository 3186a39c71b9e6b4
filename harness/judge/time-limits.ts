// A waiter that gives up on a lock that is taken has only been refused. One that gives up on a free lock has failed.
import type { EventOf, HistoryEvent } from '../history/events.ts';

/** With pauses that double, a waiter's last look comes just before the middle of its wait. */
const PART_BEFORE_LAST_LOOK = 1 / 3;

/** Whether the lock may stay taken after it, with nobody left who would free it. */
function mayAbandon(event: HistoryEvent): boolean {
  if (event.type === 'fault') return event.kind !== 'term';
  if (event.type === 'error') return event.injected === true || event.phase === 'release';
  return event.type === 'held' || event.type === 'lost' || event.type === 'discarded';
}

/** Follows a history, for the recorder as it is written and for the judge afterwards. */
export class TimeLimits {
  private readonly holders = new Set<number>();
  private isAbandoned = false;
  private freedAt = Number.NEGATIVE_INFINITY;
  private readonly paused = new Set<number | undefined>();

  see(event: HistoryEvent): void {
    if (event.type === 'acquired') {
      this.holders.add(event.who);
      this.paused.delete(event.who);
      this.isAbandoned = false;
    } else if (event.type === 'released' || event.type === 'lost' || event.type === 'exit') {
      if (!this.holders.delete(event.who)) return;
      this.freedAt = event.t;
      this.isAbandoned ||= event.type === 'exit';
    } else if (event.type === 'fault' && event.kind === 'pause') this.paused.add(event.who);
    else if (event.type === 'error' && event.phase === 'release') this.holders.delete(event.who);
    this.isAbandoned ||= mayAbandon(event);
  }

  /** Call once it has seen all that came before `error`. */
  excuses({ mayBeTimeLimit, who, since, t }: EventOf<'error'>): boolean {
    const wasTaken = this.holders.size > 0 || this.isAbandoned;
    const wasJustFreed = this.freedAt > since + PART_BEFORE_LAST_LOOK * (t - since);
    return mayBeTimeLimit === true && (wasTaken || wasJustFreed || this.paused.has(who));
  }
}
