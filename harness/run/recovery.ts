// Waiting for somebody to get the lock, and making sure before it is called wedged.
import { eventsOf } from '../history/events.ts';
import { now } from '../support/clock.ts';
import { formatDuration } from '../support/duration.ts';
import { settlesWithin } from '../support/waiting.ts';
import type { WaitState } from '../worker/protocol.ts';
import { halt, observeWaits, release, volley } from './attempts.ts';
import type { Contender } from './contender.ts';
import { CONNECT_MS } from './contender-set.ts';
import { ONE_SHOT } from './lock-under-test.ts';
import type { TrialContext } from './trial-context.ts';
import { TrialOver } from './waits.ts';

const LISTING_MS = 5000;
/** Recovery may take a look to find a dead holder, one to clear its lock, and one to win. */
const LOOKS = 3;

function anyHasHeld(contenders: readonly Contender[]): boolean {
  return contenders.some(({ hasHeld }) => hasHeld);
}

/** Where a lock keeps nothing in its process, one contender stands for all in the same surroundings. */
function dropTwins({ setting }: TrialContext, contenders: readonly Contender[]): readonly Contender[] {
  if (!setting.lock.known.keepsNoState) return contenders;
  const isPlain = ({ options, changes }: Contender): boolean => !options.wrapper && !options.identity && !changes[0];
  return contenders.filter(
    (one) => !isPlain(one) || one === contenders.find((other) => isPlain(other) && other.host === one.host),
  );
}

/** Each tries alone, so that neither a stall nor their jostling is to blame. */
async function tryAlone(context: TrialContext, contenders: readonly Contender[]): Promise<WaitState[]> {
  for (const contender of dropTwins(context, contenders)) {
    await context.waits.ask([contender], 'acquire', () => contender.call('attempt', { times: 2 }));
    if (contender.hasHeld) break;
    context.waits.checkSpoiled();
  }
  return [];
}

async function letWake(context: TrialContext, contenders: readonly Contender[]): Promise<WaitState[]> {
  await context.waits.ask(contenders, 'acquire', (contender) => contender.call('attempt', {}));
  return observeWaits(context, contenders, { looks: LOOKS }, () => anyHasHeld(contenders));
}

/** On a victim's host if one of them is there, since a lock may leave recovery to that host. */
async function startNewcomer(context: TrialContext, like: readonly Contender[]): Promise<Contender> {
  const { contenders, waits } = context;
  const hosts = contenders.all.filter(({ doomed }) => doomed).map(({ host }) => host);
  const model = (like.findLast(({ host }) => hosts.includes(host)) ?? like.at(-1)) as Contender;
  const newcomer = await contenders.startOne({ ...model.options, host: model.host, fresh: true });
  for (const change of model.changes) await waits.ask([newcomer], 'its start', change, CONNECT_MS);
  return newcomer;
}

/** Only an aid to the reader, so it may fail. */
async function listFolder(witness: Contender | undefined): Promise<string[] | undefined> {
  const listing = witness?.tasks.listFolder().catch(() => undefined);
  return listing && (await settlesWithin(listing, LISTING_MS)) ? listing : undefined;
}

function blameHang({ setting, recorder }: TrialContext, waiters: readonly Contender[]): never {
  const ended = eventsOf(recorder, 'ended')[0];
  const within = `within ${formatDuration(setting.timing.wedgeAfterMs)}`;
  const message = ended
    ? `the command never got the free lock ${within}${ended.stderr ? `; on standard error: ${ended.stderr}` : ''}`
    : `the lock hung: acquire of a free lock did not return ${within}`;
  for (const { who } of waiters) recorder.record({ type: 'hung', who, message });
  throw new TrialOver();
}

function isUnreaped({ doomed, leavesSurvivors, worker }: Contender): boolean {
  return doomed && !leavesSurvivors && worker.process.hasSurvivors?.() === true;
}

/** After the deadline. False if the lock is wedged. */
async function lastChance(context: TrialContext, contenders: readonly Contender[]): Promise<boolean> {
  const { setting, recorder, waits } = context;
  const { blocking } = setting.lock.info;
  const retry = blocking ? letWake : tryAlone;
  await halt(context, contenders);
  if (anyHasHeld(contenders)) return true;
  const mayBeDone = eventsOf(recorder, 'releasing').length > 0 || setting.lock.exec?.hasNoHold;
  if (setting.lock.exec?.isOneShot && mayBeDone) waits.giveUp('inconclusive', ONE_SHOT);
  recorder.record({ type: 'deadline' });
  const waiters = contenders.filter(({ alive }) => alive);
  const states = await retry(context, waiters);
  if (anyHasHeld(contenders)) return true;
  if (blocking && !recorder.events.some(({ type }) => type === 'acquired' || type === 'fault')) {
    blameHang(context, waiters);
  }
  if (context.contenders.all.some(isUnreaped)) {
    waits.giveUp('inconclusive', "the victim's children had not been reaped by the deadline; run under an init");
  }

  const needsNewcomer = waiters.length > 0 && (blocking || !setting.lock.known.keepsNoState);
  const newcomer = needsNewcomer ? await startNewcomer(context, waiters) : undefined;
  if (newcomer) await retry(context, [newcomer]);
  const stranded = newcomer?.hasHeld;
  if (newcomer && stranded) {
    if (newcomer.holds) await release(context, newcomer);
    // With nothing to wake them, only the newcomer's own calls could have.
    if (!blocking || states.some((state) => state !== 'idle')) {
      states.push(...(await retry(context, waiters)));
      if (!blocking && anyHasHeld(contenders)) return true;
      if (!blocking || anyHasHeld(contenders) || states.includes('asleep') || states.includes('restless')) {
        waits.giveUp('inconclusive', 'a newcomer got the lock before any that were waiting; raise --wedge-after');
      }
    }
  }
  const left = stranded ? undefined : await listFolder(waiters.at(-1));
  // A lock that waits by itself may have got through meanwhile.
  if (!stranded && anyHasHeld([...contenders, ...(newcomer ? [newcomer] : [])])) return true;
  recorder.record({ type: 'gave-up', left, stranded: stranded || undefined });
  return false;
}

export async function volleyUntilWon(context: TrialContext, contenders: readonly Contender[]): Promise<boolean> {
  const { watchMs, wedgeAfterMs } = context.setting.timing;
  for (const contender of contenders) contender.hasHeld = contender.holds;
  await volley(context, contenders);
  const deadline = now() + wedgeAfterMs;
  for (;;) {
    const leftMs = Math.max(0, deadline - now());
    if (await context.waits.until(() => anyHasHeld(contenders), Math.min(watchMs, leftMs))) return true;
    if (leftMs <= watchMs) return lastChance(context, contenders);
    await volley(context, contenders);
  }
}

export async function awaitSuccessor(context: TrialContext, watchers: readonly Contender[]): Promise<boolean> {
  const { watchMs, wedgeAfterMs } = context.setting.timing;
  if (!(await context.waits.until(() => anyHasHeld(watchers), wedgeAfterMs))) return lastChance(context, watchers);
  await context.waits.until(() => false, watchMs);
  return true;
}
