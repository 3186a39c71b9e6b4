// The lock that only a holder's own host may break.
import { eventsOf, type History } from '../../history/events.ts';
import type { TrialRow } from '../../results/trial-row.ts';
import type { Experiment } from '../../run/experiment.ts';
import type { Trial } from '../../run/trial.ts';
import { ARTICLES, type ClaimRow, happens, notTested, only, type RunTrials } from '../claim.ts';
import { reachableStates } from '../model.ts';

const OURS = 'the articles give no code, so mkdir is ours';

/** Contender 0 is the victim, 1 is on another host, and 2 comes later on the victim's. */
const otherHost: Experiment = {
  name: 'other-host',
  description: "A process of another host waits for a dead holder's lock, until one of the holder's own host comes.",
  simulates: 'The other host is a process that is given another machine id and boot id.',

  async run(trial: Trial): Promise<void> {
    const holder = await trial.startOne();
    const stranger = await trial.startOne({ identity: { machineId: 'another-machine', bootId: 'another-boot' } });
    await trial.lead(holder);
    await trial.kill(holder);
    await trial.watch([stranger]);
    await trial.sleep(trial.timing.wedgeAfterMs);
    // Once the holder's own host has cleared the entry, the lock is free to anyone.
    await trial.halt([stranger]);
    await trial.volley([stranger]);
    if (!stranger.holds) await trial.volleyUntilWon([await trial.startOne()]);
  },
};

function* modelClaims(): Generator<ClaimRow> {
  const states = reachableStates();
  const unsafe = states.filter(({ slots }) => slots.filter((slot) => slot === 'holding').length > 1).length;
  yield {
    article: ARTICLES.story,
    id: 'model-states',
    claim: 'The model has 44 reachable states, none with two holders.',
    article_figure: '44',
    our_figure: `${states.length} states, ${unsafe} with two holders`,
    verdict: states.length === 44 && unsafe === 0 ? 'reproduced' : 'refuted',
    method: 'the model, written again and enumerated',
  };
  const liveness = { ...notTested('no finite run can show "eventually"'), article: ARTICLES.model, method: 'none' };
  yield {
    ...liveness,
    id: 'crash-recoverable',
    claim: "A crashed holder's lock is always taken back by its host in the end.",
  };
  yield { ...liveness, id: 'work-progresses', claim: 'Every waiting process gets the lock in the end.' };
}

export default async function* hostIdentity(run: RunTrials): AsyncGenerator<ClaimRow> {
  const trials = await run('host-identity', {
    exp: 'race,kill,mid-acquire,takeover,clone',
    locks: 'mkdir',
    procs: '10',
    trials: '18',
  });
  const article = ARTICLES.model;
  yield {
    article,
    id: 'same-host-recovery',
    claim: "A process of the same host takes over a dead holder's lock.",
    ...happens(
      'always',
      'one successor',
      only(trials, { experiment: 'kill' }),
      (row) => row.verdict === 'ok' && row.gap_ms !== undefined,
    ),
    method: `kill, 10 processes; ${OURS}`,
  };
  yield {
    article,
    id: 'mutual-exclusion',
    claim: 'At most one process holds the lock, even when several recover it at once.',
    ...happens(
      'never',
      'several leaders',
      { ...trials, judged: trials.judged.filter((row) => row.experiment !== 'clone') },
      (row) => row.multi_leader,
    ),
    method: `race, kill, mid-acquire and takeover; ${OURS}. It needs a compare-and-swap: a bare rename (mkdir-naive) is not enough`,
  };

  const intruded = new Set<TrialRow>();
  const onTrial = (row: TrialRow, history: History): void => {
    if (eventsOf(history, 'acquired').some(({ who }) => who === 1)) intruded.add(row);
  };
  const abroad = await run(
    'other-host',
    { exp: otherHost.name, locks: 'mkdir', procs: '3', trials: '12' },
    { experiment: otherHost, onTrial },
  );
  yield {
    article,
    id: 'other-host-waits',
    claim: "A process of another host never takes a dead holder's lock, and waits.",
    ...happens('never', 'the other host took it', abroad, (row) => intruded.has(row)),
    method: `kill -9, then a watcher with another machine id; ${OURS}`,
  };
  yield {
    article: ARTICLES.story,
    id: 'cloned-machine-id',
    claim: 'Two hosts with one machine id both hold the lock, and corrupt the data.',
    ...happens(
      'sometimes',
      'two leaders and a lost update',
      only(trials, { experiment: 'clone' }),
      (row) => row.multi_leader && row.damaged,
    ),
    method: `clone; ${OURS}`,
  };
  yield* modelClaims();
}
