// The names that a lock has used in earlier schedules. What comes again is no nonce, and what comes unowned is no pid.
import type { Stop } from '../../calls/held-contender.ts';
import type { Naming } from '../model/footprint.ts';

/** Random names never come again, and those that do come early. */
const MAX_NAMES = 10_000;

function listDiffering(one: string, other: string): string[] {
  if (one === other) return [];
  const others = other.split('/');
  return one
    .split('/')
    .flatMap((name, depth) => (name === (others[depth] ?? name) ? [] : [name, others[depth] as string]));
}

export interface NameLog extends Required<Omit<Naming, 'owners'>> {
  /** Call when the schedule has ended. The `copied` names come again even if they are random. */
  keep(copied: ReadonlySet<string>): void;
}

export class KnownNames {
  private readonly familiar = new Set<string>();
  private readonly unowned = new Set<string>();
  /** Those that stood where another did in another run, as the first letter of a hash does. */
  private readonly varying = new Set<string>();

  /** Takes one stop as two runs have had it. True if a name that has passed for a fixed one is not. */
  wasMisled(known: Stop, seen: Stop): boolean {
    if (known.at !== 'call' || seen.at !== 'call') return false;
    const differing = known.call.paths.flatMap((path, index) => listDiffering(path, seen.call.paths[index] ?? path));
    if (this.varying.size < MAX_NAMES) for (const name of differing) if (!/\d/.test(name)) this.varying.add(name);
    return differing.some((name) => this.familiar.has(name));
  }

  /** For one schedule. */
  openLog(): NameLog {
    const { familiar, unowned, varying } = this;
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
        if (familiar.size < MAX_NAMES)
          for (const name of met) if (!copied.has(name) && !varying.has(name)) familiar.add(name);
      },
    };
  }
}
