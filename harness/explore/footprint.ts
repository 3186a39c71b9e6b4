// Which earlier steps can change how a step turns out. Two orders that agree on this are equivalent.
// Every rule errs towards "it can": that costs schedules, while the other error would hide a bug.
import type { NextStep } from '../worker/stepping/protocol.ts';

/** Within a name: a part that varies from run to run. Followed by a number if it is one contender's own. */
const VARIES = '\0';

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

const NAME_READS = new Set(['access', 'readdir', 'opendir', 'readlink', 'realpath', 'statfs', 'open']);
const DATA_READS = new Set(['read', 'readv', 'readFile', 'fsync', 'fdatasync']);
const DATA_WRITES = /^(writev?|[fl]?(truncate|utimes|chmod|chown))$/;
const LINK_WRITES = new Set(['link', 'unlink', 'rename', 'rmdir']);

/** The same in every run, though pids, ids and nonces are not. Equal names always get equal results. */
function generalise(component: string, owners: readonly Owner[]): string {
  // By default macOS and Windows take names that differ in case for one.
  if (!/\d/.test(component)) return component.toLowerCase();
  const words = component.split(/[^a-zA-Z0-9]+/);
  const owner =
    owners.find(({ id }) => component.includes(id)) ??
    words.flatMap((word) => owners.filter(({ pid }) => String(pid) === word))[0];
  // Small pids, as in a virtual machine or a container, could be any other number.
  return owner && (component.includes(owner.id) || Number(owner.pid) > 999) ? VARIES + owner.who : VARIES;
}

/** `coarse`: names may have aliases, or closing a file may unlock or flush it, so no call is taken to be independent. */
export function footprintOf(step: NextStep, owners: readonly Owner[], coarse: boolean): Footprint {
  if (step.kind === 'begin') {
    return step.name === 'check' || step.name === 'write' ? { names: [['resource']], renames: true } : { names: [] };
  }
  const { kind, name } = step;
  if (kind === 'probe') {
    // On several hosts one pid can be several processes.
    const probed = coarse ? undefined : owners.find(({ pid }) => pid !== undefined && pid === step.pid)?.who;
    return { names: [], probes: name !== 'close', probed };
  }
  if (kind === 'custom') return { names: [], readsAll: true, writesAll: true };
  const names = step.names.map((path) => path.split('/').flatMap((part) => (part ? [generalise(part, owners)] : [])));
  const base = { names, readsAll: coarse };
  if (name === 'close') return { ...base, writesAll: coarse };
  if (name.endsWith('stat')) return { ...base, readsData: true, readsLinks: true };
  if (DATA_READS.has(name)) return { ...base, readsData: true };
  if (DATA_WRITES.test(name)) return { ...base, readsData: true, writesData: true, renames: true };
  if (NAME_READS.has(name))
    return { ...base, renames: step.creates, readsData: step.truncates, writesData: step.truncates };
  if (name === 'mkdir' || LINK_WRITES.has(name)) return { ...base, renames: true, writesLinks: LINK_WRITES.has(name) };
  // A call that was not split, or whose name is not known in advance.
  return { ...base, readsAll: true, writesAll: true };
}

export function hadEffect(footprint: Footprint, result: string | undefined): boolean {
  const succeeded = result === undefined || result === 'ok';
  return Boolean(footprint.writesAll || (succeeded && (footprint.renames || footprint.writesData)));
}

/** Whether no other process can tell when it happens. */
export function isPrivate({ names, readsData, probes, readsAll }: Footprint): boolean {
  return names.length === 0 && !readsData && !probes && !readsAll;
}

export function seesDeathOf({ probes, probed, readsAll }: Footprint, who: number): boolean {
  return Boolean(readsAll || (probes && (probed ?? who) === who));
}

function mayBeEqual(a: string, b: string): boolean {
  return a === b || (a === VARIES && b.startsWith(VARIES)) || (b === VARIES && a.startsWith(VARIES));
}

/** One path is the other, or lies inside it. */
function overlap(a: readonly string[], b: readonly string[]): boolean {
  return a.every((component, depth) => depth >= b.length || mayBeEqual(component, b[depth] as string));
}

/** Whether a step can be affected by an earlier one that had an effect. */
export function sees(step: Footprint, earlier: Footprint): boolean {
  if (step.readsAll) return true;
  if (step.probes || isPrivate(step)) return false;
  if (earlier.writesAll || (step.readsData && earlier.writesData) || (step.readsLinks && earlier.writesLinks))
    return true;
  return step.names.some((name) => earlier.names.some((other) => overlap(name, other)));
}
