// The parts of experiments that run inside a worker. Each is loaded when it is first asked for.
import type { Session } from './session.ts';

export const TASKS = {
  audit: (): typeof import('./tasks/audit.ts') => require('./tasks/audit.js'),
  awaitBackground: (): typeof import('./tasks/await-background.ts') => require('./tasks/await-background.js'),
  churn: (): typeof import('./tasks/churn.ts') => require('./tasks/churn.js'),
  coarsenTimes: (): typeof import('./tasks/coarsen-times.ts') => require('./tasks/coarsen-times.js'),
  connectForSearch: (): typeof import('./tasks/connect-for-search.ts') => require('./tasks/connect-for-search.js'),
  denySignals: (): typeof import('./tasks/deny-signals.ts') => require('./tasks/deny-signals.js'),
  describeSelf: (): typeof import('./tasks/describe-self.ts') => require('./tasks/describe-self.js'),
  endProgram: (): typeof import('./tasks/end-program.ts') => require('./tasks/end-program.js'),
  explore: (): typeof import('./tasks/explore.ts') => require('./tasks/explore.js'),
  fallAsleep: (): typeof import('./tasks/fall-asleep.ts') => require('./tasks/fall-asleep.js'),
  findBlindSpot: (): typeof import('./tasks/find-blind-spot.ts') => require('./tasks/find-blind-spot.js'),
  finishRun: (): typeof import('./tasks/finish-run.ts') => require('./tasks/finish-run.js'),
  holdCalls: (): typeof import('./tasks/hold-calls.ts') => require('./tasks/hold-calls.js'),
  listFolder: (): typeof import('./tasks/list-folder.ts') => require('./tasks/list-folder.js'),
  loseContents: (): typeof import('./tasks/lose-contents.ts') => require('./tasks/lose-contents.js'),
  makeAside: (): typeof import('./tasks/make-aside.ts') => require('./tasks/make-aside.js'),
  occupyPids: (): typeof import('./tasks/occupy-pids.ts') => require('./tasks/occupy-pids.js'),
  probe: (): typeof import('./tasks/probe.ts') => require('./tasks/probe.js'),
  probePids: (): typeof import('./tasks/probe-pids.ts') => require('./tasks/probe-pids.js'),
  quit: (): typeof import('./tasks/quit.ts') => require('./tasks/quit.js'),
  reenter: (): typeof import('./tasks/reenter.ts') => require('./tasks/reenter.js'),
  runScript: (): typeof import('./tasks/run-script.ts') => require('./tasks/run-script.js'),
  setNextPid: (): typeof import('./tasks/set-next-pid.ts') => require('./tasks/set-next-pid.js'),
  shareFolder: (): typeof import('./tasks/share-folder.ts') => require('./tasks/share-folder.js'),
  skew: (): typeof import('./tasks/skew.ts') => require('./tasks/skew.js'),
  skipRenewals: (): typeof import('./tasks/skip-renewals.ts') => require('./tasks/skip-renewals.js'),
  traceProgram: (): typeof import('./tasks/trace-program.ts') => require('./tasks/trace-program.js'),
  update: (): typeof import('./tasks/update.ts') => require('./tasks/update.js'),
  watchSyncs: (): typeof import('./tasks/watch-syncs.ts') => require('./tasks/watch-syncs.js'),
};

type Remote<Task> = Task extends (session: Session, ...input: infer Input) => infer Result
  ? (...input: Input) => Promise<Awaited<Result> | undefined>
  : never;

/** As the runner calls them. Each resolves to undefined if the worker exits first. */
export type Tasks = { [Name in keyof typeof TASKS]: Remote<ReturnType<(typeof TASKS)[Name]>['default']> };
