// --budget: a signal that aborts early enough for the run to have cleaned up when the time is over.
import { formatDuration, parseDuration } from '../support/duration.ts';
import { HarnessError } from '../support/errors.ts';

export const BUDGET_FLAG = {
  budget: {
    type: 'string',
    describe: 'Stop in this time, with a balanced smaller run',
    defaultDescription: 'no limit',
  },
} as const;

export class BudgetSpent extends HarnessError {}

export interface Budget {
  ms?: number;
  /** Aborts with the given signal, or with a `BudgetSpent`. */
  signal: AbortSignal;
  /** Call when the job ends, or its timer keeps the process alive. */
  cancel(): void;
}

export function startBudget(text: string | undefined, signal: AbortSignal): Budget {
  if (text === undefined) return { signal, cancel: (): void => {} };
  const ms = parseDuration(text, '--budget');
  // For starting this program, killing the workers and printing the table.
  const marginMs = Math.min(ms / 4, 500 + ms / 50, 3000);
  const spent = new AbortController();
  const timer = setTimeout(
    () => spent.abort(new BudgetSpent(`the budget of ${formatDuration(ms)} ran out`)),
    ms - marginMs,
  );
  return { ms, signal: AbortSignal.any([signal, spent.signal]), cancel: (): void => clearTimeout(timer) };
}
