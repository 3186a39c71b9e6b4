import { expect, test, vi } from 'vitest';
import { MemoryExecutor } from '../../testing/memory.ts';
import { Model } from '../model/model.ts';
import { DEAD_HOLDER, EMPTY, stepOf } from '../model/state.ts';
import { Scheduler } from './scheduler.ts';

const clock = vi.hoisted(() => ({ ms: 0 }));
vi.mock('../../support/clock.ts', () => ({ now: () => clock.ms }));

const stepBy = (who) => ({ type: 'step', who });
const untilHeld = (who) => ({ next: (state) => (stepOf(state, who).holds ? [] : [stepBy(who)]) });

function setUp(acquire, plain = false) {
  const executor = new MemoryExecutor({ acquire, *release() {} });
  const scheduler = new Scheduler(executor);
  const model = new Model(scheduler.traits, { expires: false, leaseMs: 1000, plainSteps: 1 }, plain);
  return { executor, scheduler, model };
}

test.each([false, true])('a known step that goes otherwise is a surprise (plain: %s)', async (plain) => {
  let name = 'lock';
  const { scheduler, model } = setUp(function* () {
    yield ['mkdir', 'lock'];
    for (const path of [name, 'a', 'b', 'c']) yield ['access', path];
    return true;
  }, plain);
  const held = await scheduler.run(model, EMPTY, stepBy(0), untilHeld(0));
  await scheduler.run(model, held, stepBy(1));
  expect(model.surprises).toEqual([]);

  name = 'other';
  await scheduler.run(model, held, stepBy(1));
  expect(model.surprises.map(({ known, seen }) => [known.result, seen.result])).toEqual([['ok', 'ENOENT']]);
});

test.each([
  [true, 0],
  [false, 1],
  [undefined, 1],
])('after a long time, with its pid shown to be free: %s, %d new holders die', async (isFree, expected) => {
  let holders = 0;
  const { executor, scheduler, model } = setUp(function* ({ id }) {
    if (id === `c${DEAD_HOLDER}`) holders++;
    yield ['probe', 'pid'];
    return (yield ['mkdir', 'lock']) === 'ok';
  });
  if (isFree !== undefined) executor.isJustFreed = () => isFree;
  const held = await scheduler.run(model, EMPTY, stepBy(DEAD_HOLDER), untilHeld(DEAD_HOLDER));
  const dead = model.advance(held, { type: 'kill', who: DEAD_HOLDER });
  await scheduler.prepareStart(model, dead, { next: () => [] });

  holders = 0;
  await scheduler.run(model, dead, stepBy(0));
  expect(holders).toBe(0);
  clock.ms += 60_000;
  await scheduler.run(model, dead, stepBy(0));
  expect(holders).toBe(expected);
});

test('once a name that passed for fixed has varied, the model no longer fits', async () => {
  let shard = 'c';
  const { scheduler, model } = setUp(function* () {
    return (yield ['mkdir', shard]) === 'ok';
  });
  const held = await scheduler.run(model, EMPTY, stepBy(0), untilHeld(0));
  await scheduler.run(model, held, stepBy(1));
  expect(scheduler.fits(model)).toBe(true);
  shard = 'd';
  await scheduler.run(model, held, stepBy(1));
  expect(scheduler.fits(model)).toBe(false);
});
