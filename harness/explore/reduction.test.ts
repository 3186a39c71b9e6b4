// The reduction must never change a verdict: small generated locks are searched both with it and without.
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { planSites } from '../hosts/sites.ts';
import { OUR_OWN } from '../run/lock-under-test.ts';
import { resolveTiming } from '../run/plan.ts';
import { resolveLocks } from '../run/resolve-locks.ts';
import { writeLock } from '../testing/cli.ts';
import { Exploration } from './exploration.ts';
import { withLabs } from './lab.ts';
import { Model, stepOf } from './model.ts';
import { DEAD_HOLDER, trailOf } from './state.ts';

/** Each is one call. An acquire is refused at the first that is false, unless that one only `tries`. */
const CALLS = {
  make: 'fs.mkdirSync(a)',
  makeInside: 'fs.mkdirSync(a + "/" + id)',
  remove: 'fs.rmdirSync(a)',
  removeInside: 'fs.rmdirSync(a + "/" + id)',
  move: 'fs.renameSync(a, b)',
  absent: '!fs.existsSync(a)',
  alone: 'fs.readdirSync(dir).length < 2',
  mark: 'fs.utimesSync(a, 1, 1)',
  unmarked: 'fs.statSync(a).mtimeMs !== 1000',
};

const INTERPRETER = `async tryAcquire({ dir, id, options }) {
  const calls = { ${Object.entries(CALLS).map(([name, call]) => `${name}: (a, b) => ${call}`)} };
  const make = ([name, first, tries]) => {
    const [a, b] = (first ? ['a', 'b'] : ['b', 'a']).map((one) => dir + '/' + one);
    try { return calls[name](a, b) !== false || tries; } catch { return tries; }
  };
  const { acquire, release } = JSON.parse(options.program);
  return acquire.every(make) ? { release: () => release.forEach(make) } : null;
}`;

const often = fc.constantFrom(true, true, true, false);
/** A look or a clean-up, a claim, and perhaps one more call. Each can succeed on a free lock. */
const program = fc.record({
  acquire: fc
    .tuple(
      fc.constantFrom([], [['absent', true]], [['alone', true]], [['remove', false, true]], [['move', false, true]]),
      often.map((strict) => [['make', true, !strict]]),
      fc.constantFrom(
        [],
        [['makeInside', true]],
        [['move', true]],
        [['mark', true]],
        [['unmarked', true]],
        [['make', false]],
      ),
    )
    .map((parts) => parts.flat()),
  release: fc.tuple(fc.tuple(fc.constantFrom('remove', 'remove', 'removeInside', 'move'), often)),
});

/** Collects every sequence of calls and results that a contender lives through. */
function watchLives() {
  const lives = new Set();
  const { learn } = Model.prototype;
  const spy = vi.spyOn(Model.prototype, 'learn').mockImplementation(function (state, move, ...rest) {
    const after = learn.call(this, state, move, ...rest);
    const own = trailOf(after).filter((one) => one.move.who === move.who && one.move.type === 'step');
    const steps = own.map((one) => stepOf(one, move.who)).map(({ result, next }) => `${result} ${next.name}`);
    if (move.who < DEAD_HOLDER) lives.add(steps.join());
    return after;
  });
  return () => {
    spy.mockRestore();
    return [...lives].sort();
  };
}

test('plain enumeration and the reduced search agree', async () => {
  const { signal } = new AbortController();
  const [module] = await resolveLocks(writeLock(INTERPRETER), [], {});
  const [plan] = await planSites({}, { procs: 4, modules: [], notify() {}, signal });
  const verdicts = new Set();

  await withLabs(plan, signal, async (site, makeLab) => {
    const search = async (one, crashes, strategy) => {
      const lock = { ...module, known: OUR_OWN, options: { program: JSON.stringify(one) } };
      const lab = makeLab(lock, resolveTiming({ wedgeAfterMs: 10, watchMs: 5 }, lock, site.pace), 2, 0);
      const bounds = { procs: 2, rounds: 1, crashes, pauses: 0 };
      const exploration = new Exploration(lab, { bounds, strategy, budgetMs: 200_000, pauseMs: 1, seed: 0 }, () => {});
      const stopWatching = watchLives();
      const { end } = await exploration.run();
      const lives = stopWatching();
      const verdict = [end, ...[...exploration.findings.confirmed.keys()].sort()].join(' ');
      return { verdict, lives: end === 'exhausted' ? lives : [] };
    };
    for (const [index, one] of fc.sample(program, { seed: 5, numRuns: 24 }).entries()) {
      const crashes = Number(index % 4 === 0);
      const plain = await search(one, crashes, 'plain');
      expect(await search(one, crashes, 'systematic'), JSON.stringify(one)).toEqual(plain);
      verdicts.add(plain.verdict);
    }
  });
  // Agreement means little unless the locks differ.
  expect([...verdicts]).toEqual(expect.arrayContaining(['exhausted multi-leader', 'exhausted wedged']));
});
