// Replaces node:fs's functions before a lock is loaded, so that an unmodified library's calls become steps.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { watchChildren } from './children.ts';
import { hookDateNow } from './date-now.ts';
import { findOrigin, withOrigin } from './origin.ts';
import { type Program, splitCall } from './split.ts';
import {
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

type Fn = (this: unknown, ...args: unknown[]) => unknown;
type Api = Record<string, Fn | undefined>;
type Wrapper = (name: string, original: Fn) => Fn;

const NAMES =
  `access appendFile chmod chown close copyFile cp fchmod fchown fdatasync fstat fsync ftruncate futimes lchown
  link lstat lutimes mkdir mkdtemp open opendir read readFile readdir readlink readv realpath rename rm rmdir stat statfs
  symlink truncate unlink utimes write writeFile writev`.split(/\s+/);

/** FileHandle methods, and the call that each makes on the handle's descriptor. */
const HANDLE_METHODS = {
  ...Object.fromEntries('appendFile close read readFile readv write writeFile writev'.split(' ').map((n) => [n, n])),
  ...Object.fromEntries('chmod chown datasync stat sync truncate utimes'.split(' ').map((n) => [n, `f${n}`])),
};

const api = fs as unknown as Api;
const defer = setImmediate;

function split(call: NodeCall, sync: boolean): Program | undefined {
  return call.kind === 'fs' && isTapped() ? splitCall(call.name, call.args, sync) : undefined;
}

function driveSync(program: Program): unknown {
  let next = program.next();
  while (!next.done) {
    const [name, ...args] = next.value;
    let result: unknown;
    try {
      result = own[`${name}Sync`]?.(...args);
    } catch (error) {
      next = program.throw(error);
      continue;
    }
    next = program.next(result);
  }
  return next.value;
}

async function driveAsync(program: Program, origin: string | undefined): Promise<unknown> {
  let next = program.next();
  while (!next.done) {
    const [name, ...args] = next.value;
    const [error, result] = await new Promise<unknown[]>((done) => {
      withOrigin(origin, () => own[name]?.(...args, (...results: unknown[]) => done(results)));
    }).catch((thrown: unknown) => [thrown]);
    next = error ? program.throw(error) : program.next(result);
  }
  return next.value;
}

const wrapSync: Wrapper = (name, original) =>
  function (...args: unknown[]): unknown {
    const call = describeCall(name, args);
    if (!call) return original.apply(this, args);
    const program = split(call, true);
    return program ? driveSync(program) : runStep(call, () => original.apply(this, args));
  };

const wrapCallback: Wrapper = (name, original) =>
  function (...all: unknown[]): unknown {
    const hasCallback = typeof all.at(-1) === 'function';
    const args = hasCallback ? all.slice(0, -1) : all;
    const call = hasCallback || name === 'close' ? describeCall(name, args) : undefined;
    if (!call) return original.apply(this, all);
    const callback = (hasCallback ? all.at(-1) : (): void => {}) as Fn;

    call.origin = findOrigin();
    const program = split(call, false);
    if (program) {
      // Called outside the promise, so that what the callback throws is uncaught, as it would be.
      return void driveAsync(program, call.origin).then(
        (value) => process.nextTick(callback, null, value),
        (error) => process.nextTick(callback, error),
      );
    }
    let injection: Injection | undefined;
    const finish = (error: unknown, ...results: unknown[]): void => {
      const real: Outcome = error ? { failed: true, error } : { failed: false, value: results[0] };
      const outcome = endStep(call, real, injection);
      if (outcome === real) callback(error, ...results);
      else callback(injection?.error);
    };
    const start = (): unknown => {
      injection = beginStep(call);
      if (injection && !injection.afterEffect) return void defer(finish, injection.error);
      return unseen(() => original.call(this, ...args, finish));
    };
    const startLater = (): void => {
      try {
        start();
      } catch (error) {
        // Bad arguments, and the caller is no longer there to catch.
        finish(error);
      }
    };
    return awaitTurn(startLater) ? undefined : start();
  };

async function stepAsync(call: NodeCall, action: () => unknown): Promise<unknown> {
  call.origin = findOrigin();
  const program = split(call, false);
  if (program) return driveAsync(program, call.origin);
  const start = async (): Promise<unknown> => runStep(call, action);
  return new Promise((resolve) => awaitTurn(() => resolve(start())) || resolve(start()));
}

function watchHandle(handle: Api): Api {
  for (const [method, name] of Object.entries(HANDLE_METHODS)) {
    const original = handle[method] as Fn;
    handle[method] = (...args: unknown[]): unknown => {
      const call = describeCall(name, [handle, ...args]);
      return call ? stepAsync(call, () => original.apply(handle, args)) : original.apply(handle, args);
    };
  }
  return handle;
}

const wrapPromise: Wrapper = (name, original) =>
  function (...args: unknown[]): unknown {
    const call = describeCall(name, args);
    if (!call) return original.apply(this, args);
    const result = stepAsync(call, () => original.apply(this, args));
    return name === 'open' ? result.then((handle) => watchHandle(handle as Api)) : result;
  };

/** The wrappers as installed. Split calls use these, not whatever a library has since put over them. */
const own: Api = {};

function replace(target: Api, key: string, name: string, wrap: Wrapper): Fn | undefined {
  const original = target[key];
  if (typeof original !== 'function') return undefined;
  const wrapper = wrap(name, original);
  // Keeps `length`, realpath's `native`, and the symbols that util.promisify reads.
  const { prototype: _, ...properties } = Object.getOwnPropertyDescriptors(original);
  Object.defineProperties(wrapper, properties);
  replace(wrapper as unknown as Api, 'native', name, wrap);
  target[key] = wrapper;
  return wrapper;
}

const wrapExists: Wrapper = (name, original) =>
  function (...args: unknown[]): unknown {
    if (!describeCall(name, args)) return original.apply(this, args);
    try {
      own.accessSync?.(args[0]);
      return true;
    } catch {
      return false;
    }
  };

const wrapKill: Wrapper = (name, original) =>
  function (...args: unknown[]): unknown {
    const probe = (): unknown => original.apply(this, args);
    return args[1] === 0 && isTapped()
      ? runStep({ kind: 'probe', name, path: `/proc/${args[0]}`, args }, probe)
      : probe();
  };

export function installInterception(): void {
  for (const name of NAMES) {
    own[name] = replace(api, name, name, wrapCallback);
    own[`${name}Sync`] = replace(api, `${name}Sync`, name, wrapSync);
    replace(fs.promises as unknown as Api, name, name, wrapPromise);
  }
  replace(api, 'existsSync', 'access', wrapExists);
  replace(process as unknown as Api, 'kill', 'kill', wrapKill);
  hookDateNow();
  if (process.platform !== 'linux') watchChildren();
  syncBuiltinESMExports();
}
