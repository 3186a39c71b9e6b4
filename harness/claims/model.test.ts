import { expect, test } from 'vitest';
import { catalogue } from '../catalogue.ts';
import { runJob } from '../jobs/run-job.ts';
import { tempDir } from '../testing/cli.ts';
import { advance, HOST_OF_SLOT, INITIAL, reachableStates } from './model.ts';

test('the model has 44 states: 16 with no lock, 12 live and 16 stale', () => {
  const count = (record) => reachableStates().filter((state) => state.record === record).length;
  expect([count('none'), count('live'), count('stale')]).toEqual([16, 12, 16]);
});

const ACTIONS = { joined: 'spawn', acquired: 'acquire', releasing: 'release', fault: 'crash' };

/**
 * The model recovers in one step. mkdir first clears the dead entry and then competes for a free lock, which a process
 * of the other host may win. So clearing is, in the model, a hold of no length by a process that then starts again.
 */
function toSteps(events, slotOf) {
  const steps = [];
  for (const { type, who, phase, name, path, result } of events) {
    if (ACTIONS[type]) steps.push([ACTIONS[type], slotOf[who]]);
    if (`${phase} ${name} ${path} ${result}` !== 'acquire rmdir lock/* ok') continue;
    // The winner's report can arrive before that of the call which let it win.
    const at = steps.length - Number(steps.at(-1)[0] === 'acquire');
    steps.splice(at, 0, ...['acquire', 'release', 'spawn'].map((action) => [action, slotOf[who]]));
  }
  return steps;
}

/** Three slots on two hosts start, race, release and crash at random. Returns each history as the model's steps. */
async function wander(machineIds) {
  const slotsOf = new Map();
  const experiment = {
    name: 'wander',
    description: '',
    async run(trial) {
      const slots = [undefined, undefined, undefined];
      const slotOf = [];
      slotsOf.set(trial.events, slotOf);
      for (let step = 0; step < 30; step++) {
        const slot = Math.floor(trial.random() * 3);
        const host = HOST_OF_SLOT[slot];
        if (!slots[slot]) {
          slots[slot] = await trial.startOne({ identity: { machineId: machineIds[host], bootId: host } });
          slotOf.push(slot);
          trial.trace(slots[slot]);
        } else if (!slots[slot].holds) await trial.volley(slots.filter((one) => one && !one.holds));
        else {
          if (trial.random() < 0.5) await trial.kill(slots[slot]);
          else await trial.release(slots[slot]);
          slots[slot] = undefined;
        }
      }
    },
  };
  const paths = [];
  await runJob(
    { exp: 'wander', locks: 'mkdir', procs: '3', trials: '6', seed: '1', out: tempDir() },
    { ...catalogue, experiments: [{ name: 'wander', load: async () => experiment }] },
    {
      signal: new AbortController().signal,
      onTrial: (_, { events }) => paths.push(toSteps(events, slotsOf.get(events))),
    },
  );
  return paths;
}

function follow(path) {
  const states = [INITIAL];
  for (const [action, slot] of path) states.push(states.at(-1) && advance(states.at(-1), action, slot));
  return states;
}

test('real histories of mkdir are paths in the model, and with a cloned machine id they are not', async () => {
  const walks = (await wander({ local: 'a', remote: 'b' })).map(follow);
  expect(walks).toHaveLength(6);
  expect(walks.flat()).not.toContain(undefined);
  const recoveries = walks.flatMap((states) =>
    states.filter((state, n) => state.record === 'live' && states[n - 1].record === 'stale'),
  );
  expect(recoveries.length).toBeGreaterThan(0);

  expect((await wander({ local: 'a', remote: 'a' })).flatMap(follow)).toContain(undefined);
});
