// A folder and its processes in memory, with the rules of POSIX as Linux has them.
import type { OpenFlags } from './program.ts';
import type { FileFacts, System } from './system.ts';

/** Never changed in place, so that copies of a world can share them. */
type Inode = Readonly<
  { isOld: boolean } & (
    | { kind: 'folder'; entries: Readonly<Record<string, number>> }
    | { kind: 'file'; records: readonly string[] }
    | { kind: 'symlink'; target: string }
  )
>;
type Folder = Inode & { kind: 'folder' };

interface Descriptor {
  readonly inode: number;
  readonly flags: OpenFlags;
  readonly offset: number;
}

export interface World {
  /** The first is the lock's folder. None is ever freed, so no number is used twice. */
  inodes: Inode[];
  /** By pid. */
  descriptors: (Descriptor | undefined)[];
  deadPids: readonly number[];
}

/** A name in a folder, and what is there now. */
interface Place {
  folder: number;
  name: string;
  inode?: number;
}

const ROOT = 0;
const MAX_SYMLINKS = 8;

export function emptyWorld(): World {
  return { inodes: [{ kind: 'folder', isOld: false, entries: {} }], descriptors: [], deadPids: [] };
}

export function copyWorld({ inodes, descriptors, deadPids }: World): World {
  return { inodes: [...inodes], descriptors: [...descriptors], deadPids };
}

export function letTimePass(world: World): void {
  world.inodes = world.inodes.map((inode) => ({ ...inode, isOld: true }));
}

export function killProcess(world: World, pid: number): void {
  world.deadPids = [...world.deadPids, pid];
  world.descriptors[pid] = undefined;
}

/** Equal for two worlds that differ at most in inode numbers, and in files that nobody can reach. */
export function describeWorld({ inodes, descriptors, deadPids }: World): string {
  const met: number[] = [];
  const describe = (number: number): string => {
    if (met.includes(number)) return `=${met.indexOf(number)}`;
    met.push(number);
    const inode = inodes[number] as Inode;
    const age = inode.isOld ? 'old' : '';
    if (inode.kind !== 'folder') return inode.kind === 'file' ? `${age}[${inode.records}]` : `${age}>${inode.target}`;
    const names = Object.keys(inode.entries).sort();
    return `${age}{${names.map((name) => `${name}:${describe(inode.entries[name] as number)}`)}}`;
  };
  const tree = describe(ROOT);
  const open = descriptors.flatMap((one, pid) => (one ? `${pid}${one.flags}${one.offset}${describe(one.inode)}` : []));
  return `${tree} ${open} ${deadPids}`;
}

/** The world as one process can use it. */
export class MemorySystem implements System {
  private readonly world: World;
  private readonly pid: number;

  constructor(world: World, pid: number) {
    this.world = world;
    this.pid = pid;
  }

  mkdir(path: string): boolean {
    return this.create(this.find(path), { kind: 'folder', isOld: false, entries: {} });
  }

  rmdir(path: string): boolean {
    const place = this.find(path);
    return place !== undefined && this.isEmptyFolder(place) && this.put(place, undefined);
  }

  unlink(path: string): boolean {
    const place = this.find(path);
    return place?.inode !== undefined && !this.isFolder(place) && this.put(place, undefined);
  }

  touch(path: string): boolean {
    const inode = this.follow(path)?.inode;
    if (inode !== undefined) this.modify(inode, {});
    return inode !== undefined;
  }

  rename(from: string, to: string): boolean {
    const [source, target] = [this.find(from), this.find(to)];
    if (source?.inode === undefined || !target) return false;
    if (source.inode === target.inode) return true;
    if (this.contains(source.inode, target.folder)) return false;
    const mayReplace = this.isFolder(source) ? this.isEmptyFolder(target) : !this.isFolder(target);
    if (target.inode !== undefined && !mayReplace) return false;
    return this.put(source, undefined) && this.put(target, source.inode);
  }

  link(from: string, to: string): boolean {
    const [source, target] = [this.find(from), this.find(to)];
    if (source?.inode === undefined || this.isFolder(source)) return false;
    return target !== undefined && target.inode === undefined && this.put(target, source.inode);
  }

  symlink(target: string, path: string): boolean {
    return this.create(this.find(path), { kind: 'symlink', isOld: false, target });
  }

  readlink(path: string): string | undefined {
    const inode = this.at(this.find(path));
    return inode?.kind === 'symlink' ? inode.target : undefined;
  }

  list(path: string): string[] | undefined {
    const inode = path === '.' ? this.world.inodes[ROOT] : this.at(this.follow(path));
    return inode?.kind === 'folder' ? Object.keys(inode.entries) : undefined;
  }

  stat(path: string): FileFacts | undefined {
    return this.factsOf(this.follow(path)?.inode);
  }

  lstat(path: string): FileFacts | undefined {
    return this.factsOf(this.find(path)?.inode);
  }

  open(path: string, flags: OpenFlags): boolean {
    const place = flags === 'wx' ? this.find(path) : this.follow(path);
    if (!place) return false;
    if (place.inode === undefined) {
      if (flags === 'r') return false;
      this.create(place, { kind: 'file', isOld: false, records: [] });
    } else if (flags === 'wx' || (flags !== 'r' && this.isFolder(place))) return false;
    else if (flags === 'w') this.modify(place.inode, { records: [] });
    this.world.descriptors[this.pid] = { inode: place.inode ?? this.world.inodes.length - 1, flags, offset: 0 };
    return true;
  }

  fstat(): FileFacts | undefined {
    return this.factsOf(this.world.descriptors[this.pid]?.inode);
  }

  write(record: string): boolean {
    const descriptor = this.world.descriptors[this.pid];
    const file = this.at(descriptor);
    if (!descriptor || descriptor.flags === 'r' || file?.kind !== 'file') return false;
    const offset = descriptor.flags === 'a' ? file.records.length : descriptor.offset;
    const length = Math.max(file.records.length, offset + 1);
    const records = Array.from({ length }, (_, index) => (index === offset ? record : (file.records[index] ?? '')));
    this.modify(descriptor.inode, { records });
    this.world.descriptors[this.pid] = { ...descriptor, offset: offset + 1 };
    return true;
  }

  read(): string | undefined {
    const descriptor = this.world.descriptors[this.pid];
    const file = this.at(descriptor);
    return descriptor?.flags === 'r' && file?.kind === 'file' ? (file.records[0] ?? '') : undefined;
  }

  close(): boolean {
    this.world.descriptors[this.pid] = undefined;
    return true;
  }

  isAlive(pid: number): boolean {
    return !this.world.deadPids.includes(pid);
  }

  private at(where: { inode?: number } | undefined): Inode | undefined {
    return where?.inode === undefined ? undefined : this.world.inodes[where.inode];
  }

  private isFolder(place: Place): boolean {
    return this.at(place)?.kind === 'folder';
  }

  private isEmptyFolder(place: Place): boolean {
    return this.isFolder(place) && this.childrenOf(place.inode as number).length === 0;
  }

  private childrenOf(number: number): number[] {
    const inode = this.world.inodes[number];
    return inode?.kind === 'folder' ? Object.values(inode.entries) : [];
  }

  private contains(outer: number, inner: number): boolean {
    return outer === inner || this.childrenOf(outer).some((child) => this.contains(child, inner));
  }

  /** Follows symbolic links on the way, but not one at the end. */
  private find(path: string, start = ROOT, depth = 0): Place | undefined {
    const slash = path.lastIndexOf('/');
    const folder = slash < 0 ? start : this.follow(path.slice(0, slash), start, depth)?.inode;
    const inode = this.at({ inode: folder });
    if (folder === undefined || inode?.kind !== 'folder') return undefined;
    const name = path.slice(slash + 1);
    return { folder, name, inode: inode.entries[name] };
  }

  private follow(path: string, start = ROOT, depth = 0): Place | undefined {
    const place = this.find(path, start, depth);
    const inode = this.at(place);
    if (!place || inode?.kind !== 'symlink') return place;
    return depth < MAX_SYMLINKS ? this.follow(inode.target, place.folder, depth + 1) : undefined;
  }

  private modify(number: number, change: Partial<Inode>): void {
    this.world.inodes[number] = { ...this.world.inodes[number], ...change, isOld: false } as Inode;
  }

  private put({ folder, name }: Place, inode: number | undefined): true {
    const { [name]: _, ...others } = (this.world.inodes[folder] as Folder).entries;
    this.modify(folder, { entries: inode === undefined ? others : { ...others, [name]: inode } });
    return true;
  }

  private create(place: Place | undefined, inode: Inode): boolean {
    return place !== undefined && place.inode === undefined && this.put(place, this.world.inodes.push(inode) - 1);
  }

  private factsOf(number: number | undefined): FileFacts | undefined {
    const inode = this.at({ inode: number });
    if (number === undefined || !inode) return undefined;
    const named = this.world.inodes.flatMap((_, folder) => this.childrenOf(folder));
    return {
      inode: number,
      isFile: inode.kind === 'file',
      isEmpty: inode.kind === 'file' && inode.records.length === 0,
      links: named.filter((one) => one === number).length,
      isOld: () => inode.isOld,
    };
  }
}
