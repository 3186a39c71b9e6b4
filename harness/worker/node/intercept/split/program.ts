// A compound call written out: a generator of single calls, which can be run synchronously or not.
import { codeOf } from '../../../../support/errors.ts';

/** Yields single node:fs calls, as a name and arguments, and is given their results. It may also yield a promise. */
export type Program<T = unknown> = Generator<[name: string, ...args: unknown[]] | Promise<unknown>, T, unknown>;

/** Node's three APIs differ in which calls they make, and in what they accept. */
export type Style = 'sync' | 'callback' | 'promise';

export function* call<T = void>(name: string, ...args: unknown[]): Program<T> {
  return (yield [name, ...args]) as T;
}

/** Not for the sync style. */
export function* wait<T>(promise: Promise<T>): Program<T> {
  return (yield promise) as T;
}

export type Attempt<T> = { value: T; error?: undefined } | { value?: undefined; error: Error; code: string };

export function* attempt<T>(program: Program<T>): Program<Attempt<T>> {
  try {
    return { value: yield* program };
  } catch (error) {
    return { error: error as Error, code: codeOf(error) ?? '' };
  }
}

/** Gives undefined for a failure with one of `codes`. */
export function* tolerate<T>(program: Program<T>, ...codes: string[]): Program<T | undefined> {
  const result = yield* attempt(program);
  if (result.error && !codes.includes(result.code)) throw result.error;
  return result.value;
}

/** `file` is a path, or a descriptor that stays open. */
export function* withFile<T>(file: unknown, flag: unknown, mode: unknown, use: (fd: number) => Program<T>): Program<T> {
  if (typeof file === 'number') return yield* use(file);
  const fd = yield* call<number>('open', file, flag, mode ?? 0o666);
  const used = yield* attempt(use(fd));
  const closed = yield* attempt(call('close', fd));
  if (used.error || closed.error) throw used.error ?? closed.error;
  return used.value;
}
