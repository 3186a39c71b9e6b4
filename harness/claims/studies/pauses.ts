// The holder that pauses, with and without fencing.
import { ARTICLES, type ClaimRow, decide, happens, notTested, only, type RunTrials, total } from '../claim.ts';

const article = ARTICLES.design;
const OURS = 'the article describes a store and gives no code, so the file locks and the resource are ours';

export default async function* pauses(run: RunTrials): AsyncGenerator<ClaimRow> {
  const trials = await run('pause', { exp: 'pause', locks: 'lease,lease-fenced', procs: '2', trials: '32' });
  const fenced = only(trials, { lock: 'lease-fenced', variant: 'stopped' });
  const unfenced = await run('pause-unfenced', {
    exp: 'pause',
    locks: 'lease-fenced',
    procs: '2',
    trials: '32',
    'lock-option': ['fencing=off'],
  });
  yield {
    article,
    id: 'pause-damages',
    claim: 'However good the lease, a holder paused between its check and its write can corrupt the data.',
    ...happens('sometimes', 'a lost update', only(unfenced, { variant: 'stopped, unfenced' }), (row) => row.damaged),
    method: `pause with SIGSTOP, lease-fenced, and a resource that ignores tokens; ${OURS}`,
  };

  const late = { ...fenced, judged: fenced.judged.filter((row) => row.evicted) };
  yield {
    article,
    id: 'fencing-protects',
    claim: 'A resource that checks fencing tokens refuses that late write.',
    ...decide([late], () => [
      late.judged.every((row) => !row.damaged && row.refused_writes),
      `${total(late, 'refused_writes')} writes refused and ${total(late, 'lost_updates')} updates lost in ${late.judged.length} trials`,
    ]),
    method: `the same, with a resource that checks tokens; ${OURS}`,
  };
  yield {
    article,
    id: 'blind-release',
    claim: "Releasing by deleting, without looking, can delete a successor's lock.",
    ...happens(
      'sometimes',
      'two leaders',
      only(trials, { lock: 'lease', variant: 'late release' }),
      (row) => row.multi_leader,
    ),
    method: 'pause, late release, lease',
  };
  yield {
    article,
    id: 'conditional-release',
    claim: 'A release that compares and deletes in one step cannot.',
    ...happens(
      'never',
      'two leaders',
      only(trials, { lock: 'lease-fenced', variant: 'late release' }),
      (row) => row.multi_leader,
    ),
    method: `pause, late release, lease-fenced; ${OURS}`,
  };
  yield {
    article,
    id: 'stuck-heartbeat',
    claim: 'A stuck worker whose heartbeat goes on keeps the lock past its lease.',
    ...happens(
      'sometimes',
      'kept it',
      only(trials, { lock: 'lease-fenced', variant: 'stuck with heartbeat' }),
      (row) => row.evicted === false,
    ),
    method: 'pause, stuck for a lease and two watch intervals',
  };

  const skewed = await run('skew', { exp: 'skew', locks: 'lease-fenced', procs: '2', trials: '16' });
  const shared = { ...skewed, judged: skewed.judged.filter((row) => row.multi_leader) };
  yield {
    article,
    id: 'fencing-needs-no-clock',
    claim: 'Fencing does not depend on clocks.',
    ...happens('never', 'with two leaders through skew, damage', shared, (row) => row.damaged),
    method: `skew, lease-fenced; ${OURS}`,
  };
  yield {
    article,
    id: 'capacity',
    claim: 'A lock service holds a million locks in about 100 MB.',
    article_figure: '100 bytes a lock',
    ...notTested('lockrace runs one lock at a time'),
    method: 'none',
  };
}
