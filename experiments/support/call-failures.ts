// The ways in which each of a lock's calls can fail, found by watching two contenders once.
import { type EventOf, eventsOf, type History, type Phase } from '../../harness/history/events.ts';
import { judge } from '../../harness/judge/judge.ts';
import type { Survey, Variant } from '../../harness/run/experiment.ts';
import type { Trial } from '../../harness/run/trial.ts';
import type { CallFailure, ErrnoName } from '../../harness/worker/tasks/fail-call.ts';

/** A lock with no calls gets one case without a failure. */
export interface FailureCase extends Variant {
  failure?: CallFailure;
  /** The call is one of an attempt on a lock that another holds. */
  contended?: boolean;
  /** What went wrong when the calls were looked for. */
  trouble?: string;
}

type SeenCall = EventOf<'call'>;

/** An NFS server that gets a request twice refuses the second, because the first worked. */
const SECOND_ANSWERS: Record<string, ErrnoName> = {
  mkdir: 'EEXIST',
  link: 'EEXIST',
  symlink: 'EEXIST',
  rename: 'ENOENT',
  unlink: 'ENOENT',
  rmdir: 'ENOENT',
};
const READS = /^(access|[fl]?stat|statfs|read|readv|readdir|readlink|realpath|opendir)$/;
const NEEDS_SPACE = /^(open|write|writev|mkdir|mkdtemp|link|symlink|rename|fsync|fdatasync|close)$/;

function listCases(call: SeenCall, contended: boolean): FailureCase[] {
  const { phase, index, name, path, result } = call;
  const where = `${contended ? 'contended ' : ''}${phase} call ${index}: ${name} ${path}`;
  const caseOf = (errno: ErrnoName, lostReply = false): FailureCase => ({
    name: `${where}, ${lostReply ? `done but ${errno}` : errno}`,
    // A failed close frees the descriptor all the same.
    failure: { call: { phase, index, name }, errno, afterEffect: lostReply || name === 'close' },
    contended,
  });
  const changes = !READS.test(name) && !path.endsWith('(r)');
  return [
    caseOf('EIO'),
    ...(changes && result === 'ok' && name !== 'close' ? [caseOf(SECOND_ANSWERS[name] ?? 'EIO', true)] : []),
    caseOf('ESTALE'),
    ...(changes && NEEDS_SPACE.test(name) ? [caseOf('ENOSPC')] : []),
  ];
}

/** The calls of a contender's first `phase`, but for its probes of pids. */
function firstRun(history: History, who: number, phase: Phase): SeenCall[] {
  const calls = eventsOf(history, 'call').filter((call) => call.who === who && call.phase === phase);
  const repeat = calls.findIndex((call, position) => call.index !== position + 1);
  return calls.slice(0, repeat < 0 ? undefined : repeat).filter(({ path }) => path !== 'pid');
}

export function hasHappened(trial: Trial, type: 'renewed' | 'fired'): boolean {
  return trial.recorder.events.some((event) => event.type === type);
}

async function watchCalls(trial: Trial): Promise<void> {
  const holder = await trial.startOne({ fresh: true });
  const rival = await trial.startOne({ fresh: true });
  for (const contender of [holder, rival]) trial.trace(contender);
  await trial.lead(holder);
  await trial.volley([rival]);
  if (trial.setting.lock.info.expires) await trial.until(() => hasHappened(trial, 'renewed'), trial.timing.leaseMs);
  await trial.release(holder);
}

/** Every call's first failure comes before any call's second, so that few trials still reach every call. */
export async function findCallFailures(survey: Survey): Promise<FailureCase[]> {
  const history = await survey(watchCalls);
  const { verdict, findings } = judge(history);
  if (verdict !== 'ok') return [{ name: '', trouble: findings[verdict] }];
  const phases: Phase[] = ['acquire', 'renew', 'hold', 'release'];
  const byCall = [
    ...phases.flatMap((phase) => firstRun(history, 0, phase)).map((call) => listCases(call, false)),
    ...firstRun(history, 1, 'acquire').map((call) => listCases(call, true)),
  ];
  return [0, 1, 2, 3].flatMap((rank) => byCall.flatMap((cases) => cases[rank] ?? []));
}
