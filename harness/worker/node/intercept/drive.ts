// Runs a split call, one single call at a time.
import { withOrigin } from './origin.ts';
import type { Program } from './split/program.ts';

export type Fn = (this: unknown, ...args: unknown[]) => unknown;
export type Api = Record<PropertyKey, Fn | undefined>;

/** The wrappers as installed. Split calls use these, not whatever a library has since put over them. */
export const own: Api = {};

export function driveSync(program: Program): unknown {
  let next = program.next();
  while (!next.done) {
    const [name, ...args] = next.value as [string, ...unknown[]];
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

function callAsync([name, ...args]: [string, ...unknown[]], origin: string | undefined): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const done = (error: unknown, result: unknown): void => (error ? reject(error) : resolve(result));
    withOrigin(origin, () => own[name]?.(...args, done));
  });
}

export async function driveAsync(program: Program, origin: string | undefined): Promise<unknown> {
  let next = program.next();
  while (!next.done) {
    let result: unknown;
    try {
      result = await (next.value instanceof Promise ? next.value : callAsync(next.value, origin));
    } catch (error) {
      next = program.throw(error);
      continue;
    }
    next = program.next(result);
  }
  return next.value;
}
