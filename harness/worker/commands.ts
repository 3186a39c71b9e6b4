import { now } from '../support/clock.ts';
import { queue } from './channel.ts';
import { restoreCertificates } from './extra-certificates.ts';
import { isAt, isBackTo, takeStock } from './leftovers.ts';
import { describeLock, loadLock } from './load-lock.ts';
import { hasLoadedPromises, interceptPromises } from './node/intercept/install.ts';
import { keepOrigins } from './node/intercept/origin.ts';
import { addTap, setScope } from './node/intercept/steps.ts';
import type { AnyLock } from './program/parts.ts';
import type { ArgsOf, CommandName, ResultOf, Terms } from './protocol.ts';
import { Session } from './session.ts';
import { traceTap } from './taps.ts';
import { TASKS } from './task-table.ts';
import { setWallClockOffset } from './wall-clock.ts';

type Handlers = { [Name in CommandName]: (args: ArgsOf<Name>) => ResultOf<Name> | Promise<ResultOf<Name>> };

type Task = (session: Session, input: unknown) => unknown;

const GIVE_WAY_MS = 0.5;
const TRIALS_PER_AUDIT = 32;

const locks = new Map<string, AnyLock>();
const tasks: Record<string, Task> = {};
const sleeper = new Int32Array(new SharedArrayBuffer(4));
let baseline: number[] | undefined;
let terms: Terms | undefined;
let session: Session | undefined;
let tainted = false;
/** Whether this trial ends with a count of what it left behind. That is a tenth of a race's work. */
let audits = true;
let joins = 0;

export function currentSession(): Session | undefined {
  return session;
}

/** Marks this worker as unfit for another trial. */
export function taint(): void {
  tainted = true;
}

function joined(): Session {
  if (!session) throw new Error('the worker is in no trial');
  return session;
}

function needsAudit({ failed }: Session): boolean {
  return audits || failed;
}

/** It may join another trial without leaving this one first. */
function isClean(contender: Session): boolean {
  return contender.isAtRest && !tainted && (!needsAudit(contender) || isAt(baseline ?? []));
}

/** Asleep, not spinning: on few cores, spinners keep each other from the start. Returns the time that was left. */
function sleepUntil(instant: number): number {
  const ms = instant - now();
  if (ms > 0) Atomics.wait(sleeper, 0, 0, ms);
  return Math.round(ms * 100) / 100;
}

/** Node has no sched_yield, but the shortest sleep does the same. */
function giveWay(): void {
  Atomics.wait(sleeper, 0, 0, GIVE_WAY_MS);
}

export const handlers: Handlers = {
  control({ of }) {
    if (of === 'traced') return process.pid;
    const { takeControl }: typeof import('./node/stepping/control.ts') = require('./node/stepping/control.js');
    takeControl(of === 'foreign');
    return process.pid;
  },

  async load({ module, isOurs }) {
    // Ours load all that they need at once, and keep no copy of a function.
    if (!isOurs) interceptPromises();
    if (!isOurs) restoreCertificates(require);
    const lock = await loadLock(module, require);
    if (hasLoadedPromises()) interceptPromises();
    locks.set(module, lock);
    baseline = undefined;
    return describeLock(lock);
  },

  configure(given) {
    terms = given;
    // A refusal is mostly an error that is caught at once, and its stack costs more than the call.
    if (given.keepsNoState) Error.stackTraceLimit = 0;
  },

  join(place) {
    const lock = terms && locks.get(terms.module);
    if (!terms || !lock) throw new Error('the lock is not loaded');
    // Node opens standard error on first use, as loading a client is, and it would then count as a leftover.
    if (lock.connect) void process.stderr;
    baseline ??= takeStock();
    audits = !terms.keepsNoState || !lock.tryAcquire || ++joins % TRIALS_PER_AUDIT === 0;
    setWallClockOffset();
    keepOrigins(false);
    setScope(lock.isProgram ? undefined : place[0]);
    session = new Session(lock, terms, place[0], place[1]);
  },

  connect: () => joined().connect(),

  async attempt({ at, times = 1, givesWay }) {
    const contender = joined();
    const removeTap = givesWay ? addTap({ after: giveWay }) : undefined;
    const earlyMs = at === undefined ? undefined : sleepUntil(at);
    const since = now();
    for (let left = times; left > 0 && !contender.hold; left--) await contender.attempt();
    removeTap?.();
    if (!contender.hold) queue({ type: 'refused', since, t: now() });
    return { earlyMs, clean: isClean(contender) };
  },

  async halt() {
    const contender = joined();
    await contender.halt();
    return { clean: isClean(contender) };
  },

  watch: ({ delayMs }) => joined().watch(delayMs),
  ping: () => true,
  release: () => joined().release(),
  trace({ inDetail = false }) {
    if (inDetail) keepOrigins(true);
    if (!joined().isTraced) addTap(traceTap(joined(), inDetail));
    joined().isTraced = true;
  },
  observeWait: (order) => joined().wait?.observe(order) ?? 'over',

  async task({ name, input }) {
    const contender = joined();
    audits = true;
    tasks[name] ??= TASKS[name as keyof typeof TASKS]().default as Task;
    return tasks[name](contender, input);
  },

  async leave() {
    const contender = joined();
    contender.answersLeave = true;
    const finished = await contender.leave();
    setScope(undefined);
    const clean = finished && !tainted && (!needsAudit(contender) || (await isBackTo(baseline ?? [])));
    if (clean) session = undefined;
    return { clean };
  },
};
