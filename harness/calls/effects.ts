// What each kind of call can see and change. Every entry errs towards "it can".
import type { Call, Op } from './call.ts';

/**
 * `names`: what is at its paths. `data`: contents and attributes. `links`: link counts. `locks`: who has the kernel's
 * locks. `lives`: which pids answer. `modes`: who may use a file.
 */
type Part = 'names' | 'data' | 'links' | 'locks' | 'lives' | 'modes';

export interface Effects {
  /** Besides the names on its paths, which every call looks up. */
  reads?: readonly Part[];
  /** If it succeeds. */
  changes?: readonly Part[];
  evenIfItFails?: boolean;
  /** It may see and change anything, whatever its result. */
  anything?: boolean;
  /** It may let go of a kernel lock, or flush what a client has cached. */
  unlocks?: boolean;
  /** Its result can hold names or text that another contender chose, such as an id or a pid. */
  reveals?: boolean;
  /** Its result holds file times. */
  tellsTime?: boolean;
  /** Afterwards two paths may be one file. */
  aliases?: boolean;
  /** It makes a file look newer, as a heartbeat does. */
  refreshes?: 'file' | 'file and folder';
  needsSpace?: boolean;
  /** What an NFS server answers if it gets the request twice, because the first one worked. */
  secondAnswer?: 'EEXIST' | 'ENOENT';
}

const CREATES: Effects = { changes: ['names'], needsSpace: true, secondAnswer: 'EEXIST' };
const REMOVES: Effects = { changes: ['names', 'links'], secondAnswer: 'ENOENT' };
const ALTERS: Effects = { reads: ['data'], changes: ['names', 'data'] };
const UNKNOWN: Effects = { anything: true, reveals: true };

const EFFECTS: Record<Op, Effects> = {
  open: { reads: ['modes'] },
  close: { unlocks: true, needsSpace: true },
  read: { reads: ['data'], reveals: true },
  write: { ...ALTERS, refreshes: 'file', needsSpace: true },
  truncate: ALTERS,
  sync: { reads: ['data'], needsSpace: true },
  stat: { reads: ['data', 'links'], tellsTime: true },
  access: { reads: ['modes'] },
  list: { reveals: true },
  readlink: { reveals: true },
  mkdir: CREATES,
  mkdtemp: { anything: true, needsSpace: true },
  rmdir: REMOVES,
  unlink: REMOVES,
  rename: { ...REMOVES, refreshes: 'file and folder', needsSpace: true },
  link: { ...CREATES, changes: ['names', 'links'] },
  symlink: { ...CREATES, aliases: true },
  utimes: { ...ALTERS, refreshes: 'file and folder' },
  chmod: { ...ALTERS, changes: ['names', 'data', 'modes'] },
  watch: { reads: ['data', 'links'] },
  probe: {},
  lock: { reads: ['locks'], changes: ['locks'] },
  relock: { reads: ['locks'], changes: ['locks'], evenIfItFails: true },
  unlock: { changes: ['locks'], unlocks: true },
  exit: { changes: ['locks', 'lives'], unlocks: true },
  opaque: { ...UNKNOWN, aliases: true },
  compound: { ...UNKNOWN, aliases: true },
};

export function effectsOf({ op, creates, truncates }: Pick<Call, 'op' | 'creates' | 'truncates'>): Effects {
  if (op !== 'open' || !(creates || truncates)) return EFFECTS[op];
  return { ...(truncates ? ALTERS : { ...EFFECTS.open, changes: ['names'] }), needsSpace: true };
}

/** Whether it can leave the filesystem other than it was. */
export function mayChange(call: Pick<Call, 'op' | 'creates' | 'truncates'>): boolean {
  const { changes, anything } = effectsOf(call);
  return changes !== undefined || anything === true;
}
