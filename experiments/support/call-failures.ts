// The ways in which each of a lock's calls can fail, found by watching two contenders once.
import { opOf } from '../../harness/calls/call.ts';
import { effectsOf, mayChange } from '../../harness/calls/effects.ts';
import { type HeldContender, runUpTo } from '../../harness/calls/held-contender.ts';
import type { CallRecord, EventOf, History, Phase } from '../../harness/history/events.ts';
import { judge } from '../../harness/judge/judge.ts';
import type { Survey, Variant } from '../../harness/run/experiment.ts';
import type { Trial } from '../../harness/run/trial.ts';
import { firstCalls } from './first-calls.ts';
import { DEAD_HEARTBEAT } from './heartbeat.ts';
import { exposeCalls } from './program-calls.ts';

export interface CallFailure {
  call: Pick<CallRecord, 'phase' | 'index' | 'name'>;
  errno: string;
  /** The call is made, and only its result is replaced. */
  afterEffect: boolean;
}

/** A lock with no calls gets one case without a failure. */
export interface FailureCase extends Variant {
  failure?: CallFailure;
  /** The call is one of an attempt on a lock that another holds. */
  contended?: boolean;
  /** What went wrong when the calls were looked for. */
  trouble?: string;
}

type SeenCall = EventOf<'call'>;

function listCases(call: SeenCall, contended: boolean): FailureCase[] {
  const { phase, index, name, path, result } = call;
  const op = opOf(name);
  const where = `${contended ? 'contended ' : ''}${phase} call ${index}: ${name} ${path}`;
  const caseOf = (errno: string, lostReply = false): FailureCase => ({
    name: `${where}, ${lostReply ? `done but ${errno}` : errno}`,
    // A failed close frees the descriptor all the same.
    failure: { call: { phase, index, name }, errno, afterEffect: lostReply || op === 'close' },
    contended,
    explains: phase === 'hold' ? { damaged: DEAD_HEARTBEAT } : undefined,
  });
  const { secondAnswer = 'EIO', needsSpace } = effectsOf({ op, creates: call.creates });
  const changes = mayChange({ op, creates: call.creates }) || op === 'sync';
  return [
    caseOf('EIO'),
    ...(changes && result === 'ok' ? [caseOf(secondAnswer, true)] : []),
    caseOf('ESTALE'),
    ...(needsSpace ? [caseOf('ENOSPC')] : []),
  ];
}

/** The calls of a contender's first `phase`, but for its probes of pids. */
function firstRun(history: History, who: number, phase: Phase): SeenCall[] {
  return firstCalls(history, who, phase).filter(({ probes }) => !probes);
}

/** Resolves once the lock has been given the error. */
export async function failCall(
  victim: HeldContender,
  { call: wanted, errno, afterEffect }: CallFailure,
): Promise<void> {
  const { thread } = await runUpTo(
    victim,
    ({ phase, index, call }) => phase === wanted.phase && index === wanted.index && call.name === wanted.name,
  );
  await victim.step(thread, { do: 'fail', errno, afterEffect, thenStop: true });
  victim.resume();
}

export function hasHappened(trial: Trial, type: 'renewed' | 'fired'): boolean {
  return trial.events.some((event) => event.type === type);
}

async function watchCalls(trial: Trial): Promise<void> {
  const holder = await trial.startOne({ fresh: true });
  const rival = await trial.startOne({ fresh: true });
  for (const contender of [holder, rival]) {
    await exposeCalls(trial, contender, 'all');
    trial.trace(contender);
  }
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
