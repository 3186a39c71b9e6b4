// A generated lock, as data.

/** In a path `{me}` is the contender's mark, and `{seen}` the last mark that it read or listed. */
export type Path = string;

export type OpenFlags = 'wx' | 'w' | 'a' | 'r';

/** `twice`: it has two links. `opened`: it is the file that this contender has open. */
export type StatTest = 'exists' | 'empty' | 'twice' | 'old' | 'opened';

/** One call, and the question that is asked of its result. A call without a question answers yes if it succeeds. */
export type Call =
  | { op: 'mkdir' | 'rmdir' | 'unlink' | 'touch'; path: Path }
  | { op: 'rename' | 'link' | 'symlink'; from: Path; path: Path }
  | { op: 'open'; path: Path; flags: OpenFlags }
  | { op: 'stat' | 'lstat'; path: Path; test: StatTest }
  | { op: 'fstat'; test: StatTest }
  /** `alone`: fewer than two entries. `first`: the lowest mark is its own. `rival`: there is another's mark. */
  | { op: 'list'; path: Path; test: 'alone' | 'first' | 'rival' }
  /** Asks, like `read`, whether the mark is its own. */
  | { op: 'readlink'; path: Path }
  /** `probe` asks whether the pid in the last mark seen is alive. */
  | { op: 'write' | 'read' | 'close' | 'probe' };

/** `on`: the next instruction. `out`: the next block. All jumps go forward, so every program ends. */
export type Jump = 'on' | 'out' | 'win' | 'refuse' | 'throw';

export type Answer = 'yes' | 'no' | 'fails';

export type Instruction = { call: Call } & Record<Answer, Jump>;

export type Block = Instruction[];

export interface Program {
  /** What a contender's mark is made of. */
  mark: 'id' | 'pid' | 'both';
  /** To run off its end is to win. */
  acquire: Block[];
  release: Block[];
}

/** A lock, and the schedules to try it in. */
export interface Problem {
  program: Program;
  procs: number;
  crashes: number;
  pauses: number;
  fromDeadHolder: boolean;
}

export function callsOf({ acquire, release }: Program): Call[] {
  return [...acquire, ...release].flat().map(({ call }) => call);
}

export function asksAge(program: Program): boolean {
  return callsOf(program).some((call) => 'test' in call && call.test === 'old');
}

/** One line for each instruction, for a person who must understand a disagreement. */
export function formatProblem({ program, procs, crashes, pauses, fromDeadHolder }: Problem): string {
  const sayBlock = (block: Block): string[] =>
    block.map(
      ({ call, yes, no, fails }, index) =>
        `${index === 0 ? '  - ' : '    '}${Object.values(call).join(' ')}: yes ${yes}, no ${no}, fails ${fails}`,
    );
  const from = fromDeadHolder ? 'free,dead-holder' : 'free';
  return [
    `--procs ${procs} --crashes ${crashes} --pauses ${pauses} --from ${from}, marks of ${program.mark}`,
    'acquire',
    ...program.acquire.flatMap(sayBlock),
    'release',
    ...program.release.flatMap(sayBlock),
  ].join('\n');
}
