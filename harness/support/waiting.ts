const SLICE_MS = 250;

/**
 * Whether `promise` settles within `ms`. Time is counted in short slices, so that a stretch in which this process
 * did not run (a sleeping laptop, Ctrl-Z) is not held against the process that it waits for.
 */
export function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    let timer: NodeJS.Timeout;
    const wait = (leftMs: number): void => {
      if (leftMs <= 0) resolve(false);
      else timer = setTimeout(wait, Math.min(leftMs, SLICE_MS), leftMs - SLICE_MS);
    };
    const settle = (): void => {
      clearTimeout(timer);
      resolve(true);
    };
    promise.then(settle, settle);
    wait(ms);
  });
}

export interface Deferred<T> {
  promise: Promise<T>;
  resolve(value: T): void;
}

export function defer<T = void>(): Deferred<T> {
  let resolve: (value: T) => void = () => {};
  const promise = new Promise<T>((done) => {
    resolve = done;
  });
  return { promise, resolve };
}
