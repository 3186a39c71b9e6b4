// What a lock was seen to use besides its steps. Whatever the explorer does not control is named in one of these ways.

/**
 * `blind`: calls of the lock's are out of sight, so only the plainest schedules say anything.
 * `unseen`: the search is worth running, but cannot be complete. `assumed`: the verdict says that it rests on this.
 * `searched`: the search makes up for it, and the verdict need not say.
 */
export type Bearing = 'blind' | 'unseen' | 'assumed' | 'searched';

type Entry = readonly [bearing: Bearing, say: (what: string) => string];

const WRAP = 'wrap each in context.step()';

const KINDS = {
  thread: ['blind', () => 'the lock starts a worker thread, whose calls cannot be seen'],
  child: ['blind', () => `the lock starts other programs, whose calls cannot be seen; ${WRAP}`],
  addon: ['blind', (what) => `the lock loads ${what}, whose calls cannot be seen; ${WRAP}`],
  'connect calls': ['blind', () => 'the lock uses context.dir in connect(), whose calls cannot be held'],
  'way round': ['blind', (what) => `the lock reaches context.dir through ${what}, which cannot be held`],
  socket: ['blind', () => 'the lock uses a socket, and the state and clock at its other end are out of reach'],
  view: ['blind', (what) => `the program calls ${what}, after which its paths cannot be followed`],
  'locks outside': ['blind', (what) => `the program locks ${what}, outside its folder; have it lock {lock}`],
  'no calls': ['blind', () => `the lock made no call that can be seen; ${WRAP}`],
  'no mark': ['blind', () => 'taking the lock changed nothing in context.dir; keep its files in there'],
  'writes outside': ['unseen', (what) => `the lock changes ${what}, outside context.dir; keep its files in there`],
  compound: ['unseen', (what) => `${what} makes several system calls, and was held as one`],
  clock: ['unseen', (what) => `the lock reads ${what}, which the virtual clock does not cover`],
  start: ['unseen', () => 'the lock acts on when its process or machine started, which a search cannot choose'],
  timer: [
    'unseen',
    () => 'the lock has a timer that cannot be held: one that outlasts its attempts, or is inside Node',
  ],
  watcher: ['unseen', (what) => `the lock uses ${what}, whose events cannot be held`],
  signal: ['unseen', (what) => `the lock sends ${what} to another process`],
  'open files': ['unseen', () => 'the lock looks at which files another process has open; use `lockrace run`'],
  title: ['unseen', () => 'the lock changes the title of its process, which rivals read; use `lockrace run`'],
  resource: ['unseen', (what) => `the lock uses ${what}, which cannot be held`],
  mapping: [
    'unseen',
    (what) => `the program maps ${what} as shared memory, where nothing is a call; use \`lockrace run\``,
  ],
  setuid: ['unseen', (what) => `${what} is setuid or setgid, and had to run without that; explore a plain copy of it`],
  deadlock: [
    'unseen',
    () =>
      'the program waits for one fcntl lock while it has another, and the tracer cannot give it EDEADLK; use `lockrace run`',
  ],
  throw: [
    'unseen',
    () => 'a waiter threw after a long wait beside a holder; if that is its time limit, have it say "timed out"',
  ],
  oversleep: [
    'unseen',
    () => 'a waiter slept until its time limit though the lock was free; search without the limit for a lost wake-up',
  ],
  'counted lease': [
    'unseen',
    () => 'a waiter counts its sleeps through much of a lease, and no pause stands for that; use `lockrace run`',
  ],
  'idle loop': ['assumed', (what) => `a loop of sleeps that touches nothing in ${what} rounds never does`],
  program: ['assumed', () => 'random draws, the order of pids and that of a folder pick no other branch'],
  'creates outside': ['assumed', () => 'the files that it makes outside its folder under new names are its own'],
  'own program': ['assumed', () => 'no program in context.dir is opened for writing while it runs'],
  'boot time': ['assumed', () => 'it takes no age from the time of boot, which the virtual clock does not move'],
  'start time': ['assumed', () => "it takes no age from another process's start time"],
  'processor time': ['assumed', () => 'it does not act on the processor time that it reads'],
  'slow recovery': [
    'assumed',
    () => 'a lock that is freed only by growing old is not wedged; set --wedge-after to call it so',
  ],
  draw: ['assumed', (what) => `no random draw from ${what} picks another branch`],
  identity: ['assumed', () => 'ids and pids matter only by their order, and are not reused'],
  probe: ['assumed', () => 'a process whose rounds are over stays alive, unless it is one of the crashes'],
  'process details': ['assumed', () => 'what /proc says of another process stays the same while that lives'],
  'folder order': [
    'assumed',
    () => 'the order in which opendir gives entries picks no other branch than the sorted one',
  ],
  step: ['assumed', () => 'each context.step() is atomic, and no native call is made outside one'],
  'reads outside': ['assumed', (what) => `${what}, outside context.dir, does not change`],
  'connect folders': ['assumed', () => 'it makes no difference when connect() makes its folders'],
  logs: ['assumed', (what) => `no contender reads what it writes to ${what}`],
  concurrency: ['assumed', () => 'calls that one process has under way at once run in the order made, or in reverse'],
  'late calls': ['assumed', () => 'calls that an attempt or a release leaves under way end before its next attempt'],
  time: ['assumed', () => 'it makes no difference which of two times is later, if no pause lies between them'],
  'unused time': [
    'assumed',
    () => 'it never acts on the times that it reads, as it did not with days between its steps',
  ],
  waiting: [
    'assumed',
    (what) => `a waiter's later wake-ups do as its earlier ones did${what && `, as they did in ${what}`}`,
  ],
  'late throw': [
    'assumed',
    () => 'a process that has stood still for days, while acquiring or holding, may rightly throw',
  ],
  'late crash': [
    'assumed',
    () =>
      'a process that has stood still for days may rightly throw from a timer and end, and that does no more harm than a crash',
  ],
  'time limit': ['assumed', (what) => `a wait that it gives up${what && ` ("${what}")`} is a refusal, and no failure`],
  'exit hook': ['assumed', () => 'its exit hooks, which are not run, do no harm'],
  'busy timer': ['assumed', () => 'its timers fire only while it has no call under way'],
  'busy watcher': ['assumed', () => "its watchers' events come as soon as they can, or else only while it sleeps"],
  'long timer': ['assumed', (what) => `its timer of ${what} does not fire outside an acquire or release`],
  'large token': ['assumed', () => 'its tokens rise, which for such large ones only `lockrace run` checks'],
  loss: ['assumed', () => 'a holder loses its lock only when it should, which only `lockrace run` checks'],
  renewal: ['assumed', () => 'one renewal in each hold stands for all'],
  setup: [
    'assumed',
    () => "no time that --setup writes within a file matters, since the search's clock is 30 days later",
  ],
  'first use': [
    'assumed',
    () =>
      'a process uses the lock for the third time as it did for the second, and a first use acts on no contents that later uses ignore',
  ],
  link: ['searched', () => 'a path leads through a symbolic link in its folder'],
  climb: ['searched', () => 'a path leaves one of its folders by ..'],
  'relative path': ['searched', () => 'a path starts from one of its folders that it has open or works in'],
  'moved folder': ['searched', () => 'it renames a folder'],
} as const satisfies Record<string, Entry>;

export type SightingKind = keyof typeof KINDS;

export interface Sighting {
  kind: SightingKind;
  what?: string;
}

export function bearingOf(kind: SightingKind): Bearing {
  return KINDS[kind][0];
}

/** A program has no `context`. */
function toProgramsWords(words: string): string {
  return words.replace(`that can be seen; ${WRAP}`, 'in {dir}; have it lock {lock}').replaceAll('context.dir', '{dir}');
}

const MAX_KEPT = 1000;
const MAX_NAMED = 3;

/** What one search has met. */
export class Sightings {
  private readonly found = new Map<SightingKind, Set<string>>();
  private readonly repeated = new Set<string>();

  add({ kind, what = '' }: Sighting): void {
    const named = this.found.get(kind) ?? new Set();
    if (kind === 'creates outside' && named.has(what)) {
      // A name that keeps coming is no temporary one. Under a virtual clock, mktemp's do repeat once now and then.
      if (this.repeated.has(what)) this.add({ kind: 'writes outside', what });
      this.repeated.add(what);
    }
    if (named.has(what) || named.size >= MAX_KEPT) return;
    this.found.set(kind, named.add(what));
    if (kind === 'logs' || kind === 'reads outside') this.matchLogs();
  }

  has(kind: SightingKind): boolean {
    // A lock that marks its steps has said where its native calls are.
    if (kind === 'addon' && this.found.has('step')) return false;
    if (kind === 'title' && !this.found.has('process details')) return false;
    return this.found.has(kind) && !(kind === 'unused time' && this.found.has('time'));
  }

  /** The functions or files through which it was seen. */
  named(kind: SightingKind): string {
    return [...(this.found.get(kind) ?? [])].filter(Boolean).slice(0, MAX_NAMED).join(' or ');
  }

  /** In words, the gravest first. */
  list(...bearings: Bearing[]): string[] {
    return (Object.keys(KINDS) as SightingKind[])
      .filter((kind) => this.has(kind) && bearings.includes(bearingOf(kind)))
      .map((kind) => (KINDS[kind] as Entry)[1](this.named(kind)))
      .map((words) => (this.has('program') ? toProgramsWords(words) : words));
  }

  /** All that is out of sight here, the tracer would see. */
  get needsTracer(): boolean {
    const traceable = ['thread', 'child', 'addon', 'connect calls', 'way round', 'no calls'] as const;
    return !this.has('socket') && traceable.some((kind) => this.has(kind));
  }

  /** Something that is held back for good, or lies outside the folder, might have freed the lock, so no wedge can be shown. */
  get mayWakeUnseen(): boolean {
    return (
      this.isBlind ||
      this.has('timer') ||
      this.has('watcher') ||
      this.has('writes outside') ||
      this.has('deadlock') ||
      (this.has('program') && this.has('resource'))
    );
  }

  /** A time that it may have read, and that the virtual clock does not move. */
  get realTime(): string | undefined {
    if (this.has('clock')) return this.named('clock');
    if (this.has('writes outside')) return `the times of ${this.named('writes outside')}`;
    return this.has('boot time') && this.has('start time') ? 'the time at which a process started' : undefined;
  }

  /** A call may depend on more than the names that it had when it was held. */
  get hasMisleadingPaths(): boolean {
    const { found } = this;
    return found.has('link') || found.has('climb') || (found.has('relative path') && found.has('moved folder'));
  }

  get isBlind(): boolean {
    for (const kind of this.found.keys()) if (bearingOf(kind) === 'blind' && this.has(kind)) return true;
    return false;
  }

  /** A file that the lock also looks at, or lists, is no mere log. */
  private matchLogs(): void {
    for (const read of this.found.get('reads outside') ?? []) {
      const what = [...(this.found.get('logs') ?? [])].find(
        (log) => log === read || log.replace(/[/\\][^/\\]*$/, '') === read,
      );
      if (what !== undefined) this.add({ kind: 'writes outside', what });
    }
  }
}
