// mkdtempDisposable, made of the mkdtemp and rm that are steps.
import { resolve } from 'node:path';
import { driveAsync, driveSync } from './drive.ts';
import { findOrigin } from './origin.ts';
import { call } from './split/program.ts';
import { describeCall } from './steps.ts';
import type { Wrapper } from './wrap.ts';

const TREE = { recursive: true, force: true };

export const wrapDisposableSync: Wrapper = (name, original) =>
  function (...args: unknown[]): unknown {
    if (!describeCall(name, args)) return original.apply(this, args);
    const path = driveSync(call('mkdtemp', args[0], args[1])) as string;
    const folder = resolve(path);
    const remove = (): void => void driveSync(call('rm', folder, TREE));
    return { path, remove, [Symbol.dispose]: remove };
  };

async function makeDisposable([prefix, options]: unknown[]): Promise<object> {
  const cwd = process.cwd();
  const path = (await driveAsync(call('mkdtemp', prefix, options), findOrigin())) as string;
  const folder = resolve(cwd, path);
  const remove = async (): Promise<void> => void (await driveAsync(call('rm', folder, TREE), findOrigin()));
  return { __proto__: null, path, remove, [Symbol.asyncDispose]: remove };
}

export const wrapDisposable: Wrapper = (name, original) =>
  function (...args: unknown[]): unknown {
    return describeCall(name, args) ? makeDisposable(args) : original.apply(this, args);
  };
