const TRIALS_PER_COLLECTION = 1000;

let trials = 0;
let collect: Promise<() => void> | undefined;

async function exposeCollector(): Promise<() => void> {
  (await import('node:v8')).setFlagsFromString('--expose-gc');
  return (await import('node:vm')).runInNewContext('gc');
}

/** Call after each trial. Left alone, V8 lets a long run's garbage grow to several times its live heap. */
export function collectNowAndThen(): void {
  if (++trials % TRIALS_PER_COLLECTION !== 0) return;
  collect ??= exposeCollector();
  void collect.then((run) => run());
}
