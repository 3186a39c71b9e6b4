// Small locks at random: a design or a few arbitrary calls, with some arbitrary edits.
import fc from 'fast-check';
import { type Design, designs, when } from './designs.ts';
import { takesFreeLock } from './oracle.ts';
import {
  type Answer,
  asksAge,
  type Call,
  callsOf,
  type Instruction,
  type Jump,
  type Problem,
  type Program,
} from './program.ts';

type Edit = { at: number } & (
  | { kind: 'insert'; instruction: Instruction }
  | { kind: 'delete' | 'swap' }
  | { kind: 'redirect'; answer: Answer; to: Jump }
);

const oneOf = fc.constantFrom;

/** Mostly the names that designs use, so that calls meet. The explorer treats a name with a digit as one that varies. */
const path = oneOf(
  'lock',
  'lock',
  'lock',
  'lock',
  'spare',
  'spare',
  '{me}',
  '{me}',
  '{seen}',
  'lock/{me}',
  'lock/sub',
  'slot1',
);
const statTest = oneOf('exists', 'empty', 'empty', 'twice', 'twice', 'opened');

const call: fc.Arbitrary<Call> = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({ op: oneOf('mkdir', 'mkdir', 'rmdir', 'rmdir', 'unlink', 'unlink', 'touch'), path }),
  },
  { weight: 4, arbitrary: fc.record({ op: oneOf('rename', 'rename', 'link', 'link', 'symlink'), from: path, path }) },
  { weight: 3, arbitrary: fc.record({ op: oneOf('open'), path, flags: oneOf('wx', 'w', 'a', 'r') }) },
  { weight: 4, arbitrary: fc.record({ op: oneOf('stat', 'stat', 'lstat'), path, test: statTest }) },
  { weight: 1, arbitrary: fc.record({ op: oneOf('fstat'), test: statTest }) },
  {
    weight: 2,
    arbitrary: fc.record({ op: oneOf('list'), path: oneOf('.', 'lock'), test: oneOf('alone', 'first', 'rival') }),
  },
  { weight: 2, arbitrary: fc.record({ op: oneOf('write', 'write', 'read', 'close', 'probe') }) },
);

const jump = oneOf<Jump[]>('on', 'on', 'on', 'on', 'out', 'win', 'refuse', 'refuse', 'throw');
const instruction: fc.Arbitrary<Instruction> = fc.record({ call, yes: jump, no: jump, fails: jump });
const answer = oneOf<Answer[]>('yes', 'no', 'fails');

/** Throws at one answer and ignores the others, so the verdict says whether any order gives that answer there. */
const assertion = fc.tuple(call, answer).map(([one, fatal]) => ({ ...when(one, 'on', 'on'), [fatal]: 'throw' }));

const at = fc.nat(59);
const edit: fc.Arbitrary<Edit> = fc.oneof(
  { weight: 3, arbitrary: fc.record({ at, kind: oneOf('insert'), instruction: fc.oneof(instruction, assertion) }) },
  { weight: 1, arbitrary: fc.record({ at, kind: oneOf('delete', 'swap') }) },
  {
    weight: 2,
    arbitrary: fc.record({ at, kind: oneOf('redirect'), answer, to: oneOf('on', 'win', 'refuse', 'throw') }),
  },
);

const arbitraryCalls: fc.Arbitrary<Design> = fc.record({
  acquire: fc.tuple(fc.array(instruction, { minLength: 1, maxLength: 5 })),
  release: fc.tuple(fc.array(instruction, { maxLength: 3 })),
});

function applyEdits(design: Design, edits: Edit[]): Design {
  const edited: Design = JSON.parse(JSON.stringify(design));
  for (const one of edits) {
    const places = [...edited.acquire, ...edited.release].flatMap((block) => block.map((_, line) => ({ block, line })));
    const place = places[one.at % places.length];
    if (!place) break;
    const { block, line } = place;
    if (one.kind === 'insert') block.splice(line, 0, one.instruction);
    else if (one.kind === 'redirect') block[line] = { ...(block[line] as Instruction), [one.answer]: one.to };
    else if (one.kind === 'delete') block.splice(line, 1);
    else block.splice(line, 2, ...block.slice(line, line + 2).reverse());
  }
  return edited;
}

const program: fc.Arbitrary<Program> = fc
  .tuple(
    oneOf('id', 'pid', 'both', 'both'),
    fc.oneof({ weight: 2, arbitrary: designs }, { weight: 1, arbitrary: arbitraryCalls }),
    fc.array(edit, { maxLength: 3 }),
  )
  .map(([mark, design, edits]) => ({ mark, ...applyEdits(design, edits) }))
  .filter(takesFreeLock);

/** The dead holder's pid is the lowest only until the kernel's pids wrap round, as they do in a long run. */
function needsOldestPidLowest({ program, fromDeadHolder }: Problem): boolean {
  return fromDeadHolder && program.mark === 'pid' && callsOf(program).some(({ op }) => op === 'list');
}

export const problems: fc.Arbitrary<Problem> = fc
  .record({
    program,
    procs: oneOf(2, 2, 2, 2, 3),
    crashes: oneOf(0, 0, 1),
    pauses: oneOf(0, 1, 1),
    fromDeadHolder: oneOf(false, false, true),
  })
  .filter((problem) => !needsOldestPidLowest(problem))
  .map((problem) => ({ ...problem, pauses: asksAge(problem.program) ? problem.pauses : 0 }));
