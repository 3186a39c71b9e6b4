// The names that a lock has used in earlier schedules. What comes again is no nonce, and what comes unowned is no pid.
import type { Naming } from '../model/footprint.ts';

/** Random names never come again, and those that do come early. */
const MAX_NAMES = 10_000;

export interface NameLog extends Required<Omit<Naming, 'owners'>> {
  /** Call when the schedule has ended. The `copied` names come again even if they are random. */
  keep(copied: ReadonlySet<string>): void;
}

export class KnownNames {
  private readonly familiar = new Set<string>();
  private readonly unowned = new Set<string>();

  /** For one schedule. */
  openLog(): NameLog {
    const { familiar, unowned } = this;
    const met: string[] = [];
    return {
      isFamiliar(name: string): boolean {
        if (!familiar.has(name)) met.push(name);
        return familiar.has(name);
      },
      isAlwaysOwned(name: string, isOwned: boolean): boolean {
        if (!isOwned && unowned.size < MAX_NAMES) unowned.add(name);
        return isOwned && !unowned.has(name);
      },
      keep(copied: ReadonlySet<string>): void {
        if (familiar.size < MAX_NAMES) for (const name of met) if (!copied.has(name)) familiar.add(name);
      },
    };
  }
}
