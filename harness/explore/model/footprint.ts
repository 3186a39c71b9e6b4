// Which earlier steps can change how a step turns out. Two orders that agree on this are equivalent.
// Every rule errs towards "it can": that costs schedules, while the other error would hide a bug.
import { effectsOf } from '../../calls/effects.ts';
import type { Stop } from '../../calls/held-contender.ts';
import { FIRST_DISTINCT_PID } from '../../support/pids.ts';

/** Within a name: a part that varies from run to run. Followed by a number if it is one contender's own. */
const VARIES = '\0';
/** A name that may be any other. */
const ANY = '\x01';

/** The folder itself, which overlaps every path. */
const ANYWHERE: string[] = [];

export interface Footprint {
  /** The paths that it names, as lists of components. */
  names: string[][];
  /** Changes what is at `names`, if it succeeds. */
  renames?: boolean;
  /** Depends on contents or attributes. Which file a descriptor reaches is not tracked, so all files count as one. */
  readsData?: boolean;
  writesData?: boolean;
  /** Depends on link counts. */
  readsLinks?: boolean;
  writesLinks?: boolean;
  /** Depends on a mode or an owner. Those can be changed by a descriptor or another link, so all files count as one. */
  readsModes?: boolean;
  writesModes?: boolean;
  /** Depends on who has a kernel lock. All such locks count as one. */
  readsLocks?: boolean;
  writesLocks?: boolean;
  evenIfItFails?: boolean;
  /** Ends a process. */
  writesLives?: boolean;
  /** Reads and changes the protected resource, which lies outside the lock's folder. */
  updates?: boolean;
  /** Depends on who is alive. */
  probes?: boolean;
  /** The one contender that it asks about, if that is known. */
  probed?: number;
  /** Depends on everything. */
  readsAll?: boolean;
  /** Changes anything, whatever its result. */
  writesAll?: boolean;
}

/** A contender, by the words that mark a name as its own. */
export interface Owner {
  who: number;
  id: string;
  pid?: number;
}

/** What is needed to tell which paths are the same in every run. */
export interface Naming {
  owners: readonly Owner[];
  /** Whether an earlier run has used this name too. One that none has may be random. Without it, any may be any. */
  isFamiliar?(name: string): boolean;
  /** Whether the name has had a contender's pid in it whenever it was used, as now if `isOwned`. A port's number has not. */
  isAlwaysOwned?(name: string, isOwned: boolean): boolean;
}

/** Not the first that was found, since they start in another order in each run. */
function markOf(owners: readonly Owner[]): string {
  return VARIES + Math.min(...owners.map(({ who }) => who));
}

/** The same in every run, though pids, ids and nonces are not. Equal names always get results that may be equal. */
function generalise(component: string, { owners, isFamiliar, isAlwaysOwned }: Naming): string {
  // By default macOS and Windows take names that differ in case for one.
  if (!/\d/.test(component)) return isFamiliar?.(component) ? component.toLowerCase() : ANY;
  const named = owners.filter(({ id }) => component.includes(id));
  if (named.length > 0) return markOf(named);
  const words = component.split(/[^a-zA-Z0-9]+/);
  const numbered = owners.filter(({ pid }) => words.includes(String(pid)));
  const isOwned = numbered.length > 0 && numbered.every(({ pid }) => Number(pid) >= FIRST_DISTINCT_PID);
  return isAlwaysOwned?.(component, isOwned) ? markOf(numbered) : VARIES;
}

function generalisePath(path: string, naming: Naming): string[] {
  const components: string[] = [];
  for (const part of path.split('/')) if (part) components.push(generalise(part, naming));
  return components;
}

/** `coarse`: names may have aliases, or closing a file may unlock or flush it, so no call is taken to be independent. */
export function footprintOf(stop: Stop, naming: Naming, coarse: boolean): Footprint {
  if (stop.at === 'begin' && (stop.action === 'check' || stop.action === 'write')) return { names: [], updates: true };
  // What a watcher hears depends on all that has changed since it began to watch.
  if (stop.at !== 'call') return { names: [], readsAll: stop.at === 'sleeping' && stop.watches };
  const { op, paths, pid } = stop.call;
  if (op === 'probe') {
    // On several hosts one pid can be several processes.
    const probed = coarse ? undefined : naming.owners.find((owner) => pid !== undefined && owner.pid === pid)?.who;
    return { names: [], probes: true, probed };
  }
  const { reads, changes, anything, unlocks, evenIfItFails } = effectsOf(stop.call);
  return {
    // A kernel lock is the open file's, whatever has become of its name.
    names: (changes?.includes('locks') ? [] : paths).map((path) =>
      naming.isFamiliar ? generalisePath(path, naming) : ANYWHERE,
    ),
    renames: changes?.includes('names'),
    readsData: reads?.includes('data'),
    writesData: changes?.includes('data'),
    readsLinks: reads?.includes('links'),
    writesLinks: changes?.includes('links'),
    readsModes: reads?.includes('modes'),
    writesModes: changes?.includes('modes'),
    readsLocks: reads?.includes('locks'),
    writesLocks: changes?.includes('locks'),
    evenIfItFails,
    writesLives: changes?.includes('lives'),
    readsAll: coarse || anything || op === 'watch',
    writesAll: anything || (coarse && unlocks),
  };
}

export function hadEffect(footprint: Footprint, result: string | undefined): boolean {
  const succeeded = result === undefined || result === 'ok' || footprint.evenIfItFails;
  return Boolean(
    footprint.writesAll ||
      footprint.updates ||
      (succeeded && (footprint.renames || footprint.writesData || footprint.writesLocks)),
  );
}

/** Whether no other process can tell when it happens. */
export function isPrivate({ names, readsData, writesLocks, updates, probes, readsAll }: Footprint): boolean {
  return names.length === 0 && !readsData && !writesLocks && !updates && !probes && !readsAll;
}

export function seesDeathOf({ probes, probed, readsLocks, readsAll }: Footprint, who: number): boolean {
  return Boolean(readsAll || readsLocks || (probes && (probed ?? who) === who));
}

function mayBeEqual(a: string, b: string): boolean {
  if (a === ANY || b === ANY) return true;
  return a === b || (a === VARIES && b.startsWith(VARIES)) || (b === VARIES && a.startsWith(VARIES));
}

/** One path is the other, or lies inside it. */
function overlap(a: readonly string[], b: readonly string[]): boolean {
  return a.every((component, depth) => depth >= b.length || mayBeEqual(component, b[depth] as string));
}

/** Whether a step can be affected by an earlier one that had an effect. */
export function sees(step: Footprint, earlier: Footprint): boolean {
  if (step.updates || earlier.updates) return step.updates === earlier.updates;
  if (step.readsAll) return true;
  if (step.probes) return earlier.writesLives === true;
  if (isPrivate(step)) return false;
  if ((step.readsLocks && earlier.writesLocks) || (step.readsModes && earlier.writesModes)) return true;
  if (earlier.writesAll || (step.readsData && earlier.writesData) || (step.readsLinks && earlier.writesLinks))
    return true;
  return step.names.some((name) => earlier.names.some((other) => overlap(name, other)));
}
