// Makes a function of each of node:fs's three styles into steps.
import { driveAsync, driveSync, type Fn } from './drive.ts';
import { findOrigin, withOrigin } from './origin.ts';
import type { Style } from './split/program.ts';
import { callsBackAtOnce, nameAsOneStep, type Split, splitCall } from './split.ts';
import {
  awaitReturn,
  awaitTurn,
  beginStep,
  describeCall,
  endStep,
  type Injection,
  isTapped,
  type NodeCall,
  type Outcome,
  runStep,
  unseen,
} from './steps.ts';

export type Wrapper = (name: string, original: Fn) => Fn;

const defer = setImmediate;

function split(call: NodeCall, style: Style, action: () => unknown): Split {
  const how = call.kind === 'fs' && isTapped() ? splitCall(call, style, () => runStep(call, action)) : undefined;
  if (!how) call.name = nameAsOneStep(call);
  return how;
}

export const wrapSync: Wrapper = (name, original) =>
  function (...args: unknown[]): unknown {
    const call = describeCall(name, args);
    if (!call) return original.apply(this, args);
    const action = (): unknown => original.apply(this, args);
    const how = split(call, 'sync', action);
    if (how === 'delegates') return action();
    return how ? driveSync(how) : runStep(call, action);
  };

/** For a function that is one system call, though one of the same name is split. */
export const wrapWholeSync: Wrapper = (name, original) =>
  function (...args: unknown[]): unknown {
    const call = describeCall(name, args);
    return call ? runStep(call, () => original.apply(this, args)) : original.apply(this, args);
  };

export function stepWithCallback(call: NodeCall, action: (finish: Fn) => unknown, callback: Fn): unknown {
  let injection: Injection | undefined;
  const finish = (error: unknown, ...results: unknown[]): void => {
    const real: Outcome = error ? { failed: true, error } : { failed: false, value: results[0] };
    const outcome = endStep(call, real, injection);
    awaitReturn(() => (outcome === real ? callback(error, ...results) : callback(injection?.error)));
  };
  const start = (onBadArguments: (error: unknown) => void): void => {
    injection = beginStep(call);
    if (injection && !injection.afterEffect) return void defer(finish, injection.error);
    // Node may call back at once, and what the lock does then is not part of this step.
    let early: [unknown, ...unknown[]] | undefined;
    let hasReturned = false;
    try {
      unseen(() =>
        action((error, ...results) => (hasReturned ? finish(error, ...results) : (early = [error, ...results]))),
      );
    } catch (error) {
      onBadArguments(error);
      return;
    }
    hasReturned = true;
    if (early) finish(...early);
  };
  // By its turn the caller is no longer there to catch.
  if (awaitTurn(() => start(finish))) return;
  start((error) => {
    endStep(call, { failed: true, error }, undefined);
    throw error;
  });
}

function wrapWithCallback(name: string, original: Fn, splits: boolean): Fn {
  return function (...all: unknown[]): unknown {
    const hasCallback = typeof all.at(-1) === 'function';
    const args = hasCallback ? all.slice(0, -1) : all;
    const call = hasCallback || name === 'close' ? describeCall(name, args) : undefined;
    if (!call) return original.apply(this, all);
    const callback = (hasCallback ? all.at(-1) : (): void => {}) as Fn;

    call.origin = findOrigin();
    const action = (): unknown => original.apply(this, all);
    const how = splits ? split(call, 'callback', action) : undefined;
    if (!how) return stepWithCallback(call, (finish) => original.call(this, ...args, finish), callback);
    if (how === 'delegates') return withOrigin(call.origin, action);
    if (callsBackAtOnce(call)) return void callback(null, driveSync(how));
    // Called outside the promise, so that what the callback throws is uncaught, as it would be.
    return void driveAsync(how, call.origin).then(
      (value) => process.nextTick(callback, null, value),
      (error) => process.nextTick(callback, error),
    );
  };
}

export const wrapCallback: Wrapper = (name, original) => wrapWithCallback(name, original, true);
export const wrapWholeCallback: Wrapper = (name, original) => wrapWithCallback(name, original, false);

export async function stepAsync(call: NodeCall, action: () => unknown): Promise<unknown> {
  call.origin = findOrigin();
  const how = split(call, 'promise', action);
  if (how === 'delegates') return withOrigin(call.origin, action);
  if (how) return driveAsync(how, call.origin);
  const start = async (): Promise<unknown> => runStep(call, action);
  const startHeld = (): Promise<unknown> => start().finally(() => new Promise<void>(awaitReturn));
  return new Promise((resolve) => awaitTurn(() => resolve(startHeld())) || resolve(start()));
}
