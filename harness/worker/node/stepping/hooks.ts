type Fn = (...args: unknown[]) => unknown;

/** Puts `standIn` in the place of `owner[name]`, if there is such a function. `real` makes the call as it was made. */
export function hook(owner: object, name: string, standIn: (args: unknown[], real: Fn) => unknown): void {
  const original = (owner as Record<string, Fn | undefined>)[name];
  if (typeof original !== 'function') return;
  const apply = (target: Fn, self: unknown, args: unknown[]): unknown =>
    standIn(args, (...given: unknown[]) => Reflect.apply(target, self, given));
  const enumerable = Object.getOwnPropertyDescriptor(owner, name)?.enumerable;
  const value = new Proxy(original, { apply });
  Object.defineProperty(owner, name, { value, enumerable, writable: true, configurable: true });
}

/** Calls `notice` before each call of `owner[name]`. */
export function observe(owner: object, name: string, notice: (args: unknown[]) => void): void {
  hook(owner, name, (args, real) => {
    notice(args);
    return real(...args);
  });
}
