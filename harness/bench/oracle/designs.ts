// The ways in which people build locks from calls, sound or not. The grammar starts from these and damages them.
import fc from 'fast-check';
import type { Block, Call, Instruction, Jump, Path, Program } from './program.ts';

export type Design = Omit<Program, 'mark'>;

export function when(call: Call, yes: Jump, no: Jump, fails: Jump = no): Instruction {
  return { call, yes, no, fails };
}

const must = (call: Call): Instruction => when(call, 'on', 'refuse');
const tries = (call: Call): Instruction => when(call, 'on', 'on');
/** The rest of the block depends on it. */
const given = (call: Call): Instruction => when(call, 'on', 'out');
const winIf = (call: Call): Instruction => when(call, 'win', 'on');
const giveUp = (call: Call): Instruction => when(call, 'refuse', 'refuse');

const mkdir = (path: Path): Call => ({ op: 'mkdir', path });
const rmdir = (path: Path): Call => ({ op: 'rmdir', path });
const unlink = (path: Path): Call => ({ op: 'unlink', path });
const rename = (from: Path, path: Path): Call => ({ op: 'rename', from, path });
const link = (from: Path, path: Path): Call => ({ op: 'link', from, path });
const open = (path: Path, flags: 'wx' | 'w' | 'a' | 'r'): Call => ({ op: 'open', path, flags });
const WRITE = tries({ op: 'write' });
const CLOSE = tries({ op: 'close' });
const IF_DEAD = when({ op: 'probe' }, 'out', 'on', 'out');
const IF_OLD = given({ op: 'lstat', path: 'lock', test: 'old' });
const READ_OWNER = [given(open('lock', 'r')), tries({ op: 'read' }), CLOSE];

const oneOf = <T>(...choices: T[]): fc.Arbitrary<T> => fc.constantFrom(...choices);

/** Blocks that clear `lock` away if one of `tests` finds it stale; or none. */
function recovery(tests: Block[], remove: (path: Path) => Call): fc.Arbitrary<Block[]> {
  const removal = oneOf([tries(remove('lock'))], [given(rename('lock', 'old{me}')), tries(remove('old{me}'))]);
  const guarded = (block: Block): Block[] => [[must(mkdir('guard'))], block, [tries(rmdir('guard'))]];
  const recovers = fc
    .tuple(oneOf(...tests), removal, oneOf(false, false, true))
    .map(([test, removes, isGuarded]) => (isGuarded ? guarded([...test, ...removes]) : [[...test, ...removes]]));
  return fc.oneof(oneOf<Block[]>([]), recovers);
}

function design(before: fc.Arbitrary<Block[]>, claims: Block[], releases: Block[]): fc.Arbitrary<Design> {
  return fc
    .tuple(before, oneOf(...claims), oneOf(...releases))
    .map(([blocks, claim, release]) => ({ acquire: [...blocks, claim], release: [release] }));
}

const FILE_RECOVERY = recovery(
  [
    [...READ_OWNER, IF_DEAD],
    [...READ_OWNER, when({ op: 'probe' }, 'out', 'on')],
    [given({ op: 'stat', path: 'lock', test: 'empty' })],
    [when({ op: 'stat', path: 'lock', test: 'twice' }, 'out', 'on', 'out')],
    [IF_OLD],
  ],
  unlink,
);
const FILE_RELEASES = [
  [tries(unlink('lock'))],
  [when(unlink('lock'), 'on', 'throw')],
  [given(rename('lock', 'spare'))],
  [given(open('lock', 'r')), given({ op: 'read' }), tries(unlink('lock'))],
];

const folder = design(
  recovery([[IF_OLD], [given({ op: 'list', path: 'lock', test: 'alone' })]], rmdir),
  [
    [must(mkdir('lock'))],
    [must(mkdir('lock')), must(mkdir('lock/{me}'))],
    [must(mkdir('lock')), must(mkdir('lock/{me}')), must({ op: 'list', path: 'lock', test: 'alone' })],
  ],
  [[tries(rmdir('lock'))], [tries(rmdir('lock/{me}')), tries(rmdir('lock'))]],
);

const exclusiveFile = design(
  FILE_RECOVERY,
  [
    [must(open('lock', 'wx')), WRITE, CLOSE],
    [
      must(open('lock', 'wx')),
      WRITE,
      must({ op: 'fstat', test: 'exists' }),
      must({ op: 'stat', path: 'lock', test: 'opened' }),
    ],
    [when({ op: 'stat', path: 'lock', test: 'exists' }, 'refuse', 'on'), must(open('lock', 'w')), WRITE, CLOSE],
    [must(open('lock', 'a')), WRITE, must(open('lock', 'r')), must({ op: 'read' })],
    [must(open('lock', 'a')), must({ op: 'fstat', test: 'empty' }), WRITE],
  ],
  FILE_RELEASES,
);

const hardLink = design(
  FILE_RECOVERY,
  [
    [must(open('{me}', 'w')), WRITE, must(link('{me}', 'lock'))],
    [must(open('{me}', 'w')), tries(link('{me}', 'lock')), must({ op: 'stat', path: '{me}', test: 'twice' })],
    [must(open('spare', 'w')), WRITE, must(link('spare', 'lock')), must({ op: 'fstat', test: 'twice' })],
  ],
  FILE_RELEASES,
);

/** Whoever makes the second link to a shared file has the lock. */
const linkCount = design(
  oneOf([[must(open('lock', 'a')), CLOSE]]),
  [
    [must(link('lock', '{me}')), winIf({ op: 'stat', path: '{me}', test: 'twice' }), giveUp(unlink('{me}'))],
    [when({ op: 'stat', path: 'lock', test: 'twice' }, 'refuse', 'on'), must(link('lock', '{me}'))],
  ],
  [[tries(unlink('{me}'))], [tries(unlink('{me}')), tries(unlink('lock'))]],
);

const symbolicLink = design(
  recovery([[when({ op: 'readlink', path: 'lock' }, 'out', 'on', 'out'), IF_DEAD], [IF_OLD]], unlink),
  [
    [must({ op: 'symlink', from: '{me}', path: 'lock' })],
    [tries({ op: 'symlink', from: '{me}', path: 'lock' }), must({ op: 'readlink', path: 'lock' })],
    [tries({ op: 'symlink', from: 'spare', path: 'lock' }), must(open('spare', 'wx')), CLOSE],
  ],
  [[tries(unlink('lock'))], [tries(unlink('spare')), tries(unlink('lock'))]],
);

const evict = (path: Path): Block => [
  given({ op: 'list', path, test: 'rival' }),
  IF_DEAD,
  tries(rmdir(path === '.' ? '{seen}' : `${path}/{seen}`)),
];

/** A folder can be renamed over an empty one only. */
const renamedFolder = design(
  oneOf([], [evict('lock')], [evict('lock')]),
  [[tries(mkdir('new{me}')), tries(mkdir('new{me}/{me}')), must(rename('new{me}', 'lock'))]],
  [[tries(rmdir('lock/{me}'))], [tries(rmdir('lock/{me}')), tries(rmdir('lock'))], [tries(rename('lock', 'old{me}'))]],
);

/** Each announces itself, and then looks at who else has. */
const announcement = design(
  oneOf([], [evict('.')], [evict('.')], [[when({ op: 'list', path: '.', test: 'rival' }, 'refuse', 'on')]]),
  [
    [tries(mkdir('{me}')), winIf({ op: 'list', path: '.', test: 'alone' }), giveUp(rmdir('{me}'))],
    [tries(mkdir('{me}')), winIf({ op: 'list', path: '.', test: 'first' }), giveUp(rmdir('{me}'))],
    [
      tries(mkdir('{me}')),
      when({ op: 'list', path: '.', test: 'rival' }, 'on', 'win'),
      when({ op: 'probe' }, 'on', 'win', 'on'),
      giveUp(rmdir('{me}')),
    ],
  ],
  [[tries(rmdir('{me}'))]],
);

/** Lamport's fast path: sign, pass a door and shut it, and see whether the signature is still there. */
const splitter = design(
  oneOf([[must(open('spare', 'w')), WRITE], [when({ op: 'stat', path: 'lock', test: 'exists' }, 'refuse', 'on')]]),
  [[tries(mkdir('lock')), must(open('spare', 'r')), must({ op: 'read' })]],
  [[tries(rmdir('lock'))]],
);

export const designs: fc.Arbitrary<Design> = fc.oneof(
  { arbitrary: folder, weight: 2 },
  { arbitrary: exclusiveFile, weight: 4 },
  { arbitrary: hardLink, weight: 3 },
  { arbitrary: linkCount, weight: 2 },
  { arbitrary: symbolicLink, weight: 2 },
  { arbitrary: renamedFolder, weight: 2 },
  { arbitrary: announcement, weight: 3 },
  { arbitrary: splitter, weight: 3 },
);
