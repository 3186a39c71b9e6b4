// A race in which the winner was done before a rival began says nothing about the lock, however often it passes.
import type { Tally } from './tally.ts';

/** Below this share of overlapping trials, a rate says more about the machine than about the lock. */
const ENOUGH = 0.5;
const OPENING = 'Attempts overlapped in few trials';

/** A warning for each filesystem and process count on which too few volleys were real races. */
function warnOfFewOverlaps(cells: readonly Tally[]): string[] {
  const found = new Map<string, string[]>();
  for (const tally of cells) {
    const { lock, experiment, fs, procs, cold } = tally.sample;
    const [overlapped = 0, measured] = [tally.sum('attempts_overlapped'), tally.count('attempts_overlapped')];
    if (overlapped >= ENOUGH * measured) continue;
    const remedy = cold ? 'run without --cold' : 'raise --procs or run on an idle machine with more cores';
    const advice = `on ${fs} with ${procs} processes. The other trials were no race, so they understate a flaw: ${remedy}, or let \`lockrace explore\` choose the order.`;
    found.set(advice, [...(found.get(advice) ?? []), `${overlapped} of ${measured} of ${lock} in ${experiment}`]);
  }
  return [...found].map(([advice, where]) => {
    const more = where.length > 4 ? `, and ${where.length - 4} more cells` : '';
    return `${OPENING} (${where.slice(0, 4).join(', ')}${more}) ${advice}`;
  });
}

/** More trials change the counts, so what was said of fewer is replaced. */
export function reviseOverlapWarnings(warnings: readonly string[], cells: readonly Tally[]): string[] {
  return [...warnings.filter((warning) => !warning.startsWith(OPENING)), ...warnOfFewOverlaps(cells)];
}
