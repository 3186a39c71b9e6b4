// Causing faults. Each is recorded before it is caused, and counts only on later evidence that it took effect.
import type { Contender } from './contender.ts';
import type { TrialContext } from './trial-context.ts';

export interface FaultOptions {
  /** What the `fault` column says. */
  label?: string;
  /** The fault counts only if the victim was leading. */
  onHolder?: boolean;
  /** The failover gap is measured from it. */
  startsGap?: boolean;
  /** It tells the victim to let go, so the hold ends with it. A kill and a SIGTERM always do. */
  endsHold?: boolean;
  /** Until the next fault no grant could be kept, so one that is made is `damaged`. */
  barsGrants?: boolean;
}

export interface KillOptions extends FaultOptions {
  /** Ends the victim in place of the signal. */
  by?(): Promise<void>;
}

export interface PauseOptions extends FaultOptions {
  /** If the user chose it. */
  lengthMs?: number;
  /** False if the victim is blocked by other means, which `meanwhile` ends. */
  signal?: boolean;
}

function announce(
  { recorder }: TrialContext,
  kind: string,
  victim: Contender | undefined,
  { label = kind, onHolder, startsGap, endsHold, barsGrants, lengthMs }: PauseOptions,
): void {
  const traits = { onHolder, startsGap, endsHold, barsGrants, lengthMs };
  recorder.record({ type: 'fault', kind, label, who: victim?.who, ...traits }, victim?.host);
}

export async function fault<T>(
  context: TrialContext,
  kind: string,
  action: () => T | Promise<T>,
  { victim, ...options }: FaultOptions & { victim?: Contender },
): Promise<T> {
  context.waits.checkSpoiled();
  announce(context, kind, victim, options);
  const result = await action();
  if (result !== false) context.recorder.record({ type: 'fired', kind, who: victim?.who });
  return result;
}

export async function outage(
  { recorder }: TrialContext,
  meanwhile: () => Promise<void>,
  only?: readonly Contender[],
  isHold?: boolean,
): Promise<void> {
  recorder.record({ type: 'outage', only: only?.map(({ who }) => who), isHold });
  await meanwhile();
  recorder.record({ type: 'outage-over' });
}

export async function end(
  context: TrialContext,
  victim: Contender,
  signal: 'SIGKILL' | 'SIGTERM',
  { label = signal === 'SIGKILL' ? 'kill -9' : signal, onHolder = true, startsGap = true, by }: KillOptions,
): Promise<void> {
  const { waits } = context;
  waits.checkSpoiled();
  victim.doomed = true;
  announce(context, signal === 'SIGKILL' ? 'kill' : 'term', victim, { label, onHolder, startsGap });
  if (by) await by();
  else victim.worker.process.signal(signal);
  await waits.ask([victim], `release on ${signal}`, () => victim.worker.exited);
  waits.checkSpoiled();
}

/** The proof that the victim stood still is a ping that it answers only afterwards. */
export async function pause(
  context: TrialContext,
  victim: Contender,
  { label = 'SIGSTOP', onHolder = true, startsGap = true, lengthMs, signal = true }: PauseOptions,
  meanwhile: () => Promise<void>,
): Promise<void> {
  announce(context, 'pause', victim, { label, onHolder, startsGap, lengthMs });
  if (signal) victim.worker.process.signal('SIGSTOP');
  let answered = false;
  const ping = victim.call('ping', {}).then((answer) => (answered = answer === true));
  try {
    await meanwhile();
  } finally {
    if (signal) victim.worker.process.signal('SIGCONT');
  }
  const stoodStill = !answered;
  await context.waits.ask([victim], 'the code after a pause', () => ping);
  if (stoodStill && answered) context.recorder.record({ type: 'fired', kind: 'pause', who: victim.who });
  context.waits.checkSpoiled();
}
