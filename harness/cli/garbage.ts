const TRIALS_PER_COLLECTION = 1000;

let trials = 0;
let collect: Promise<() => void> | undefined;

async function exposeCollector(): Promise<() => void> {
  const { setFlagsFromString } = await import('node:v8');
  // The nursery is as large by now as a trial needs.
  for (const flag of ['--expose-gc', '--semi-space-growth-factor=1']) setFlagsFromString(flag);
  return (await import('node:vm')).runInNewContext('gc');
}

/** Call after each trial. Left alone, V8 lets a long run's garbage grow to several times its live heap. */
export function collectNowAndThen(): void {
  if (++trials % TRIALS_PER_COLLECTION !== 0) return;
  collect ??= exposeCollector();
  void collect.then((run) => run());
}
