// What the reference run is made of. Each step is one lockrace command, and one folder of results/reference/.

export interface Step {
  name: string;
  /** Split at spaces. */
  args: string;
}

const FILE_LOCKS = [
  'stat-then-create,o-excl',
  'lease,lease-rename,lease-fenced',
  'mkdir-naive,mkdir,queue',
  'flock,fcntl',
  'proper-lockfile,lockfile',
].join();
const STORE_LOCKS = 'redis,redlock,postgres,etcd';
const EXPERIMENTS = 'race,kill,term,takeover,mid-acquire,mid-renew,mid-release,pause,skew,clone,containers,churn';

/**
 * A killed worker costs 0.7 s in the NFS guest, so trials are few there. Keep --trials at or above a lock's number of
 * crash points. A step that repeats an earlier one's lock and experiment gets rows of its own in the matrix.
 */
export const STEPS: Step[] = [
  { name: 'local', args: `--locks ${FILE_LOCKS} --exp ${EXPERIMENTS} --procs 8 --trials 12` },
  {
    name: 'stores',
    args: `--locks ${STORE_LOCKS} --exp race,kill,term,takeover,pause,churn,store-failover --procs 4 --trials 4`,
  },
  {
    name: 'nfs-reexport',
    args: `--fs nfs-reexport --locks ${FILE_LOCKS} --exp race,kill,term,takeover --procs 4 --trials 4`,
  },
  { name: 'procs', args: '--locks stat-then-create --exp race --procs 2,4,8,16,30 --trials 100' },
  {
    name: 'tradeoff',
    args: '--locks lease-fenced --exp kill,pause --lease 150ms,300ms,600ms,1200ms --pause-for 100ms,400ms,1s --procs 3 --trials 18',
  },
  { name: 'claims', args: 'claims' },
];
