// What a re-exported NFS mount refuses, and what it keeps atomic. These need the guest.
import { ARTICLES, type ClaimRow, happens, only, type RunTrials, type Trials } from '../claim.ts';

const article = ARTICLES.model;

export default async function* nfs(run: RunTrials): AsyncGenerator<ClaimRow> {
  const trials = await run('re-export', {
    fs: 'nfs-reexport',
    exp: 'race',
    locks: 'flock,fcntl,mkdir,o-excl',
    procs: '4',
    trials: '10',
  });
  const { kernel, nfs_version: version } = trials.all[0] ?? {};
  const method = `race on a real re-export${kernel ? ` (${kernel}, NFS ${version})` : ''}`;

  // Here a refusal is the measurement, so those trials count.
  const tried = trials.all.filter(
    ({ lock, verdict }) => ['flock', 'fcntl'].includes(lock) && verdict !== 'error' && verdict !== 'inconclusive',
  );
  const errnoOf = ({ detail }: { detail?: string }): string | undefined => /\w+ \(errno \d+\)/.exec(detail ?? '')?.[0];
  const answered: Trials = { ...trials, judged: tried.filter((row) => row.verdict !== 'unsupported' || errnoOf(row)) };
  yield {
    article,
    id: 'reexport-refuses-locks',
    claim: 'On a re-exported NFS mount the kernel refuses flock and fcntl.',
    ...happens('always', 'refused', answered, errnoOf),
    method,
  };

  const refused: Trials = { ...trials, judged: tried.filter(errnoOf) };
  const named = happens('always', 'EOPNOTSUPP', refused, (row) => errnoOf(row)?.startsWith('EOPNOTSUPP'));
  yield {
    article,
    id: 'reexport-errno',
    claim: 'The refusal is EOPNOTSUPP.',
    article_figure: 'EOPNOTSUPP (errno 95)',
    ...named,
    our_figure: [...new Set(refused.judged.map(errnoOf))].join(', ') || named.our_figure,
    method: `${method}; the errno depends on the kernel and the NFS version`,
  };
  yield {
    article,
    id: 'reexport-atomic',
    claim: 'mkdir and rename stay atomic there, and are enough for a lock.',
    ...happens('never', 'several leaders', only(trials, { lock: 'mkdir' }), (row) => row.multi_leader),
    method: `${method}, two clients; the implementation is ours`,
  };

  const exclusive = happens('never', 'several leaders', only(trials, { lock: 'o-excl' }), (row) => row.multi_leader);
  yield {
    article: ARTICLES.lease,
    id: 'o-excl-old-nfs',
    claim: 'O_EXCL has been unreliable over NFS in the past.',
    our_figure: `only a current client can be run: ${exclusive.our_figure}`,
    verdict: 'not-tested',
    method,
  };
}
