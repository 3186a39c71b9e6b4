import { UsageError } from './errors.ts';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 60 * 60_000 };
const MAX_MS = 24 * 60 * 60_000;

/** Reads `250ms`, `1.5s`, `2m` or `1h` as whole milliseconds. */
export function parseDuration(text: string, flag: string): number {
  const [, amount, unit = ''] = /^(\d+\.?\d*|\.\d+)\s*(ms|s|m|h)$/.exec(text.trim().toLowerCase()) ?? [];
  if (!amount) throw new UsageError(`${flag} needs a duration with a unit, such as 300ms, 9s or 2m; got "${text}"`);
  const ms = Math.round(Number(amount) * (UNIT_MS[unit] ?? 0));
  if (ms < 1 || ms > MAX_MS) throw new UsageError(`${flag} must be between 1ms and 1440m; got "${text}"`);
  return ms;
}

/** For people: about three figures. */
export function formatDuration(ms: number): string {
  if (ms < 10) return `${Number(ms.toFixed(1))} ms`;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 120_000) return `${Number((ms / 1000).toPrecision(3))} s`;
  if (ms <= MAX_MS) return `${Math.round(ms / 60_000)} min`;
  return ms < 2 * MAX_MS ? `${Math.round(ms / 3_600_000)} hours` : `${Math.round(ms / MAX_MS)} days`;
}

/** One figure if the ends read alike. */
export function formatRange([lowMs, highMs]: readonly [number, number]): string {
  return [...new Set([lowMs, highMs].map(formatDuration))].join(' to ');
}
