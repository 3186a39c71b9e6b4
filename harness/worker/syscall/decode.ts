// From a stopped thread's registers to a call in lockrace's vocabulary.
import { constants } from 'node:fs';
import { resolve } from 'node:path';
import type { Op } from '../../calls/call.ts';
import {
  CREAT,
  FILE_CALLS,
  type FileCall,
  FLOCK,
  LOCK_COMMANDS,
  OPEN_HOW,
  type Operand,
  UNLINKAT,
} from './file-calls.ts';
import { peek, peekText } from './memory.ts';
import { AT_FDCWD, type Detour, findDetour, isInstalled, isPlain, isWithin, resolvePath, spell } from './paths.ts';
import { registers } from './registers.ts';
import type { Thread } from './tracer.ts';

export interface Decoded {
  name: string;
  op: Op;
  /** Absolute and resolved. */
  paths: string[];
  /** The same as the program spelt them, where that leads through a link in the folder. */
  via?: string[];
  /** One of them goes by a subfolder in a way that its resolved form does not show. */
  detour?: Detour;
  /** If that is all that it names. */
  fd?: number;
  /** For an open. */
  flags?: number;
  /** Its flags, for people. */
  detail?: string;
  /** It would wait for a kernel lock. */
  waits?: boolean;
}

const { O_CREAT, O_EXCL, O_TRUNC, O_APPEND, O_NOFOLLOW, O_WRONLY, O_RDWR, O_DSYNC } = constants;
const [AT_SYMLINK_NOFOLLOW, AT_REMOVEDIR, AT_SYMLINK_FOLLOW] = [0x100, 0x200, 0x400];
const FLOCK_FLAGS = { LOCK_SH: 1, LOCK_EX: 2, LOCK_UN: 8, LOCK_NB: 4 };
export const { LOCK_NB } = FLOCK_FLAGS;

function nameBits(value: number, bits: Record<string, number>): string[] {
  return Object.keys(bits).filter((name) => (value & (bits[name] as number)) !== 0);
}

function readFlags({ tid }: Thread, number: number, index: number | undefined): number | undefined {
  if (number === CREAT) return O_CREAT | O_TRUNC | O_WRONLY;
  if (index === undefined) return undefined;
  const how = number === OPEN_HOW ? peek(tid, registers.word(index), 4) : undefined;
  return how?.length === 4 ? how.readInt32LE(0) : registers.int(index);
}

function isFollowed({ follows = false }: Operand, flags = 0): boolean {
  if (typeof follows === 'boolean') return follows && !(flags & O_NOFOLLOW) && !(flags & O_CREAT && flags & O_EXCL);
  if ('ifFlagIn' in follows) return (registers.int(follows.ifFlagIn) & AT_SYMLINK_FOLLOW) !== 0;
  return (registers.int(follows.unlessFlagIn) & AT_SYMLINK_NOFOLLOW) === 0;
}

function describeLocking({ tid }: Thread, number: number): Pick<Decoded, 'detail' | 'waits'> {
  const how = registers.int(1);
  if (number === FLOCK) {
    return { detail: nameBits(how, FLOCK_FLAGS).join('|'), waits: (how & (LOCK_NB | FLOCK_FLAGS.LOCK_UN)) === 0 };
  }
  const command = LOCK_COMMANDS[how] ?? '';
  const type = ['F_RDLCK', 'F_WRLCK', 'F_UNLCK'][peek(tid, registers.word(2), 1)[0] ?? 0];
  return { detail: `${command} ${type}`, waits: command.endsWith('W') };
}

export function describeFlags(flags: number): string {
  const mode = ['O_RDONLY', 'O_WRONLY', 'O_RDWR'][flags & 3];
  return [mode, ...nameBits(flags, { O_CREAT, O_EXCL, O_TRUNC, O_APPEND, O_DSYNC })].join('|');
}

function noteLink(call: Decoded, spelt: string, resolved: string, folder: string): void {
  if (spelt !== resolved && isWithin(spelt, folder)) (call.via ??= []).push(spelt);
}

function onlyLooks({ name, op }: FileCall, flags = 0): boolean {
  if (name === 'exec' || op === 'stat' || op === 'access') return true;
  return op === 'open' && !(flags & (O_CREAT | O_TRUNC | O_WRONLY | O_RDWR));
}

/**
 * Undefined if it is no call on a file, or a look at what is installed, as most of a small program's calls are. Without
 * `withDescriptors`, one on a descriptor alone is left out too.
 */
export function decodeCall(
  thread: Thread,
  folder: string,
  withDescriptors: boolean,
  calls: typeof FILE_CALLS = FILE_CALLS,
): Decoded | undefined {
  const number = registers.number();
  const known = calls[number];
  if (!known) return undefined;
  const flags = readFlags(thread, number, known.flags);
  const call: Decoded = { name: known.name, op: known.op, paths: [], flags };
  for (const operand of known.operands) {
    const given = operand.path === undefined ? '' : peekText(thread.tid, registers.word(operand.path));
    if (onlyLooks(known, flags) && isInstalled(given) && isPlain(given, folder)) return undefined;
    const fd = operand.fd === undefined ? AT_FDCWD : registers.int(operand.fd);
    if (given === '' && (fd < 0 || !(withDescriptors || call.op === 'lock'))) continue;
    const spelt = spell(thread, fd, given);
    const path = given === '' ? spelt : resolvePath(spelt, isFollowed(operand, flags), folder);
    call.paths.push(path);
    if (given !== '' && call.detour !== 'climb') call.detour = findDetour(given, spelt, path, folder) ?? call.detour;
    if (given === '') call.fd = fd;
    else if (path !== spelt) noteLink(call, resolve(spelt), path, folder);
  }
  if (call.paths.length === 0) return undefined;
  if (call.op === 'lock') Object.assign(call, describeLocking(thread, number));
  else if (call.name === 'stat' && call.fd !== undefined) call.name = 'fstat';
  else if (number === UNLINKAT && registers.int(2) & AT_REMOVEDIR) call.name = call.op = 'rmdir';
  else if (call.op === 'write' && call.paths.length > 1 && !isWithin(call.paths[1] as string, folder)) call.op = 'read';
  return call;
}
