// The ways in which each of a lock's calls can fail, found by watching two contenders once.
import { opOf } from '../../harness/calls/call.ts';
import { effectsOf, mayChange } from '../../harness/calls/effects.ts';
import { type HeldContender, runUpTo } from '../../harness/calls/held-contender.ts';
import {
  type CallRecord,
  type EventOf,
  eventsOf,
  type History,
  type HistoryEvent,
  type Phase,
} from '../../harness/history/events.ts';
import { judge } from '../../harness/judge/judge.ts';
import type { Contender } from '../../harness/run/contender.ts';
import type { Survey, Variant } from '../../harness/run/experiment.ts';
import type { Trial } from '../../harness/run/trial.ts';
import { firstCalls } from './first-calls.ts';
import { DEAD_HEARTBEAT } from './heartbeat.ts';
import { exposeCalls } from './program-calls.ts';

export interface CallFailure {
  call: Pick<CallRecord, 'phase' | 'index' | 'name'>;
  /** During a hold, timers set the order of calls. So such a call is known by how many of its name come before it. */
  namesakes?: number;
  errno: string;
  /** The call is made, and only its result is replaced. */
  afterEffect: boolean;
}

/** A lock with no calls gets one case without a failure. */
export interface FailureCase extends Variant {
  failure?: CallFailure;
  /** The call is one of an attempt on a lock that another holds. */
  contended?: boolean;
  /** The call is made during a hold that the lock keeps up by itself. */
  isHeartbeat?: boolean;
  /** What went wrong when the calls were looked for. */
  trouble?: string;
}

type SeenCall = EventOf<'call'>;

function listCases(call: SeenCall, contended: boolean, namesakes?: number): FailureCase[] {
  const { phase, index, name, path, result } = call;
  const op = opOf(name);
  const where = `${contended ? 'contended ' : ''}${phase} call ${index}: ${name} ${path}`;
  const caseOf = (errno: string, lostReply = false): FailureCase => ({
    name: `${where}, ${lostReply ? `done but ${errno}` : errno}`,
    // A failed close frees the descriptor all the same.
    failure: { call: { phase, index, name }, namesakes, errno, afterEffect: lostReply || op === 'close' },
    contended,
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

function listChangesInHold(events: readonly HistoryEvent[]): SeenCall[] {
  return eventsOf({ events }, 'call').filter(
    ({ who, phase, name, creates }) => who === 0 && phase === 'hold' && mayChange({ op: opOf(name), creates }),
  );
}

/** What a holder does only as it begins, such as a note of its name, is no heartbeat. */
function hasBeaten(events: readonly HistoryEvent[], leaseMs: number): boolean {
  const changes = listChangesInHold(events);
  return changes.some((first) => changes.some(({ name, t }) => name === first.name && t - first.t > leaseMs / 2));
}

/** The calls up to the first renewal, and each later one that is new, as those of a slower timer are. */
function listHoldCases(history: History): FailureCase[][] {
  const calls = firstRun(history, 0, 'hold');
  const renewal = eventsOf(history, 'renewed').find(({ who }) => who === 0);
  const isRepeat = (call: SeenCall): boolean =>
    calls.some(({ index, name, path }) => index < call.index && name === call.name && path === call.path);
  const beats = hasBeaten(history.events, history.header.leaseMs);
  const heartbeat = beats && history.header.expires ? { isHeartbeat: true, explains: { damaged: DEAD_HEARTBEAT } } : {};
  const [first] = calls;
  return calls
    .filter((call) => call.t <= (renewal?.t ?? 0) || !isRepeat(call))
    .map((call, place) => {
      const namesakes = calls.filter(({ index, name }) => index < call.index && name === call.name).length;
      return listCases({ ...call, index: (first?.index ?? 1) + place }, false, namesakes).map((one) => ({
        ...one,
        ...heartbeat,
      }));
    });
}

/** Resolves once the lock has been given the error. */
export async function failCall(
  victim: HeldContender,
  { call: wanted, namesakes, errno, afterEffect }: CallFailure,
): Promise<void> {
  let passed = 0;
  const { thread } = await runUpTo(victim, ({ phase, index, call }) => {
    if (phase !== wanted.phase || call.name !== wanted.name) return false;
    return namesakes === undefined ? index === wanted.index : passed++ === namesakes;
  });
  await victim.step(thread, { do: 'fail', errno, afterEffect, thenStop: true });
  victim.resume();
}

/** A lock that renews by itself may have several timers, so it is watched for a whole lease, or two if it is slow to repeat. */
async function watchLease(trial: Trial, rival: Contender): Promise<void> {
  const { leaseMs } = trial.timing;
  const wasRenewed = (): boolean => trial.events.some((event) => event.type === 'renewed' && !event.heartbeat);
  const beats = (): boolean => hasBeaten(trial.events, leaseMs);
  if ((await trial.until(wasRenewed, leaseMs)) || beats() || listChangesInHold(trial.events).length === 0) return;
  // It would take over a lease that does run out.
  if (trial.setting.lock.info.blocking) await rival.discard();
  await trial.until(beats, leaseMs);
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
  if (trial.setting.lock.info.expires) await watchLease(trial, rival);
  await trial.release(holder);
}

/** Every call's first failure comes before any call's second, so that few trials still reach every call. */
export async function findCallFailures(survey: Survey): Promise<FailureCase[]> {
  const history = await survey(watchCalls);
  const { verdict, findings } = judge(history);
  if (verdict !== 'ok') return [{ name: '', trouble: findings[verdict] }];
  const casesOf = (phase: Phase): FailureCase[][] => firstRun(history, 0, phase).map((call) => listCases(call, false));
  const byCall = [
    ...casesOf('acquire'),
    ...casesOf('renew'),
    ...listHoldCases(history),
    ...casesOf('release'),
    ...firstRun(history, 1, 'acquire').map((call) => listCases(call, true)),
  ];
  return [0, 1, 2, 3].flatMap((rank) => byCall.flatMap((cases) => cases[rank] ?? []));
}
