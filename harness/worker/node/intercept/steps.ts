// The one place that every intercepted call passes through, and the taps that watch or hold it there.
import { resolve, sep } from 'node:path';
import type { SystemCall } from '../../syscall/system-call.ts';
import { forgetFolderUse, notePath } from './first-folder.ts';
import { readPath } from './split/arguments.ts';

/** One step: a single system call under the trial's directory, a probe of a pid, or a `context.step`. */
export interface NodeCall {
  kind: 'fs' | 'probe' | 'custom';
  /** The node:fs name without `Sync`; `kill` for a probe by signal 0. */
  name: string;
  /** Absolute. For a call on a descriptor, the path it was opened by. */
  path: string;
  /** The new name, for rename and link. */
  target?: string;
  fd?: number;
  args: readonly unknown[];
  /** Where the lock made an asynchronous call, if origins are being kept. By its turn the stack no longer says. */
  origin?: string;
  /** Set if it is another program's, which the tracer has described. */
  traced?: SystemCall;
}

export type Outcome = { failed: false; value: unknown } | { failed: true; error: unknown };

/** Fails a call with `error`, either instead of making it or after it took effect. */
export interface Injection {
  error: Error;
  afterEffect: boolean;
}

/** Both run on the lock's own stack, so a tap that blocks holds the whole worker there. */
export interface Tap {
  before?(call: NodeCall): Injection | undefined;
  after?(call: NodeCall, outcome: Outcome): void;
}

/** Decides when asynchronous calls start, and when the lock hears that they have ended. */
export interface Turnstile {
  admit(start: () => void): void;
  release(proceed: () => void): void;
}

/** What `resolve` might change in an absolute path. */
const UNRESOLVED = /\/(?:[/.]|$)/;

let scope: string | undefined;
let taps: readonly Tap[] = [];
let depth = 0;
let onOutside: ((call: NodeCall) => void) | undefined;
let turnstile: Turnstile | undefined;
const descriptors = new Map<number, string>();

/** Starts a trial in `directory`. With undefined, no call of this process's is a step. Either way all taps go. */
export function setScope(directory: string | undefined): void {
  scope = directory;
  taps = [];
  turnstile = undefined;
  onOutside = undefined;
  forgetFolderUse();
  if (descriptors.size > 0) descriptors.clear();
}

/** Returns the function that removes the tap. */
export function addTap(tap: Tap): () => void {
  taps = [...taps, tap];
  return (): void => {
    taps = taps.filter((other) => other !== tap);
  };
}

/** Until the trial ends, `listener` hears of each call on a path that is no step, before it is made. */
export function watchOutside(listener: (call: NodeCall) => void): void {
  onOutside = listener;
}

/** Until the trial ends. */
export function setTurnstile(given: Turnstile): void {
  turnstile = given;
}

/** False if there is no turnstile, and the caller is to start the call itself. */
export function awaitTurn(start: () => void): boolean {
  turnstile?.admit(start);
  return turnstile !== undefined;
}

export function awaitReturn(proceed: () => void): void {
  if (turnstile) turnstile.release(proceed);
  else proceed();
}

export function isTapped(): boolean {
  return taps.length > 0 && depth === 0 && scope !== undefined;
}

/** Runs `action` with its synchronous calls unseen. */
export function unseen<T>(action: () => T): T {
  depth++;
  try {
    return action();
  } finally {
    depth--;
  }
}

function toPath(value: unknown): string | undefined {
  if (typeof value === 'string' && sep === '/' && value[0] === sep && !UNRESOLVED.test(value) && !value.includes('\0'))
    return value;
  const path = readPath(value);
  return path === undefined ? undefined : resolve(path.toString());
}

export function inScope(path: string | undefined): boolean {
  return scope !== undefined && path !== undefined && (path === scope || path.startsWith(scope + sep));
}

/** Whether it was opened in the trial's directory. */
export function isFollowed(fd: number): boolean {
  return descriptors.has(fd);
}

/** Whether it is in the trial's directory, and not that itself. */
export function isBelowScope(path: unknown): boolean {
  const full = toPath(path);
  return full !== scope && inScope(full);
}

/** The step that a node:fs call is, if it is one. */
export function describeCall(name: string, args: readonly unknown[]): NodeCall | undefined {
  if (scope === undefined || depth > 0) return undefined;
  const subject = args[name === 'symlink' ? 1 : 0];
  notePath(subject, toPath);
  // Descriptors are followed even with no tap, since a later tap may meet them.
  if (taps.length === 0 && name !== 'open' && name !== 'close') return undefined;
  const fd = typeof subject === 'number' ? subject : (subject as { fd?: number } | null | undefined)?.fd;
  if (fd !== undefined) {
    const path = descriptors.get(fd);
    return path === undefined ? undefined : { kind: 'fs', name, path, fd, args };
  }
  const path = toPath(subject);
  if (path === undefined) return undefined;
  const target = ['rename', 'link', 'copyFile', 'cp'].includes(name) ? toPath(args[1]) : undefined;
  if (inScope(path) || inScope(target)) return { kind: 'fs', name, path, target, args };
  if (/^\/proc\/\d+(\/|$)/.test(path)) return { kind: 'probe', name, path, args };
  onOutside?.({ kind: 'fs', name, path, target, args });
  return undefined;
}

export function beginStep(call: NodeCall): Injection | undefined {
  let injection: Injection | undefined;
  for (const tap of taps) injection = unseen(() => tap.before?.(call)) ?? injection;
  // Forgotten before the call: once closed, the number can be reused before an asynchronous close reports back.
  if (call.name === 'close' && call.fd !== undefined && injection?.afterEffect !== false) descriptors.delete(call.fd);
  return injection;
}

/** Returns the outcome that the lock is to see. */
export function endStep(call: NodeCall, real: Outcome, injection: Injection | undefined): Outcome {
  if (call.kind === 'fs' && call.name === 'open' && !real.failed) {
    // A Dir has none.
    const fd = typeof real.value === 'number' ? real.value : (real.value as { fd?: number }).fd;
    if (fd !== undefined) descriptors.set(fd, call.path);
  }
  const outcome: Outcome = injection ? { failed: true, error: injection.error } : real;
  for (const tap of taps) unseen(() => tap.after?.(call, outcome));
  return outcome;
}

export function unwrap(outcome: Outcome): unknown {
  if (outcome.failed) throw outcome.error;
  return outcome.value;
}

/** Runs `action` as one step. If it returns a promise, the step ends when that settles. */
export function runStep<T>(call: NodeCall, action: () => T): T {
  const injection = beginStep(call);
  const end = (outcome: Outcome): T => unwrap(endStep(call, outcome, injection)) as T;
  if (injection && !injection.afterEffect) return end({ failed: true, error: injection.error });
  let result: T;
  try {
    result = unseen(action);
  } catch (error) {
    return end({ failed: true, error });
  }
  if (!(result instanceof Promise)) return end({ failed: false, value: result });
  return result.then(
    (value: unknown) => end({ failed: false, value }),
    (error: unknown) => end({ failed: true, error }),
  ) as T;
}
