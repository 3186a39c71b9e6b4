// The seeded stream of locks on which the explorer is tested, each with the oracle's answer.
import fc from 'fast-check';
import { problems } from './grammar.ts';
import { enumerate, type Truth } from './oracle.ts';
import { asksAge, type Call, callsOf, type Problem } from './program.ts';

export interface Case {
  /** Its place in the stream, from 1. */
  number: number;
  problem: Problem;
  truth: Truth;
}

/** A larger lock can take the explorer as long as a hundred small ones. */
const MAX_STATES = 800;
const BATCH = 50;
/** One in this many is kept of the locks whose flaws one process shows alone, since those test no reduction. */
const KEEP_OBVIOUS = 8;

/** A throw, or a call that could see a kill, uses up a worker in each schedule that has it. Ages multiply schedules. */
function affordableStates({ program, crashes }: Problem, { facts }: Truth): number {
  const mayTellDeath = (wanted: Call['op']): boolean => crashes > 0 && callsOf(program).some(({ op }) => op === wanted);
  if (mayTellDeath('symlink')) return 80;
  if (asksAge(program)) return 300;
  return mayTellDeath('probe') || facts.has('error') || facts.has('newcomer-error') ? 200 : MAX_STATES;
}

function isObvious(problem: Problem, { facts }: Truth): boolean {
  return facts.size > 0 && enumerate({ ...problem, procs: 1 }, MAX_STATES)?.facts.size === facts.size;
}

/** No problem comes twice, and a longer stream begins with a shorter one. */
export function* generateCases(seed: number, count: number): Generator<Case> {
  const met = new Set<string>();
  let obvious = 0;
  let number = 0;
  for (let batch = 0; ; batch++) {
    for (const problem of fc.sample(problems, { seed: seed * 100_003 + batch, numRuns: BATCH, unbiased: true })) {
      if (number === count) return;
      const key = JSON.stringify(problem);
      if (met.has(key)) continue;
      met.add(key);
      const truth = enumerate(problem, MAX_STATES);
      if (!truth || truth.facts.has('slow-recovery')) continue;
      if (truth.states > affordableStates(problem, truth)) continue;
      if (isObvious(problem, truth) && obvious++ % KEEP_OBVIOUS !== 0) continue;
      yield { number: ++number, problem, truth };
    }
  }
}
