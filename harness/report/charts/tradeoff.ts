// A short lease fails over sooner, and throws out more holders that had only paused.
import { exactInterval } from '../../results/interval.ts';
import { Tradeoff } from '../../results/tradeoff.ts';
import { formatDuration } from '../../support/duration.ts';
import { round } from '../../support/numbers.ts';
import { distinct, type Group, groupBy } from '../groups.ts';
import { COLOUR } from '../palette.ts';
import type { Study } from '../study.ts';
import { describeRange } from '../text.ts';
import { type Chart, colourBy, SHAPES, type Spec } from './chart.ts';

function drawPanels(leases: readonly string[], pauses: readonly string[], longestMs: number): Spec {
  const hasGaps = longestMs > 0;
  const axis = { values: [...leases.keys()], labelExpr: `${JSON.stringify(leases)}[datum.value]`, grid: false };
  const scale = { domain: [-0.4, leases.length - 0.6], nice: false, zero: false };
  const x = { field: 'lease_rank', type: 'quantitative', title: 'lease', scale, axis };
  const size = { width: hasGaps ? 254 : 590, height: 220 };
  const gap = { type: 'quantitative', title: 'ms', scale: { domain: [0, longestMs], nice: 5 }, axis: { tickCount: 5 } };
  const median = { x, y: { ...gap, field: 'gap_p50_ms' } };
  const gaps = {
    ...size,
    title: { text: 'Failover gap after kill -9', fontSize: 12, frame: 'group' },
    layer: [
      { mark: { type: 'line', color: COLOUR.ink }, encoding: median },
      { mark: { type: 'point', filled: true, size: 60, opacity: 1, color: COLOUR.ink }, encoding: median },
      {
        mark: { type: 'line', color: COLOUR.muted, strokeDash: [4, 3] },
        encoding: { x, y: { ...gap, field: 'gap_max_ms' } },
      },
    ],
  };
  const legend = { title: 'paused for', orient: 'bottom', titleOrient: 'left', columns: 5 };
  const color = { ...colourBy('pause', pauses), legend };
  const rate = {
    type: 'quantitative',
    title: 'trials',
    scale: { domain: [0, 1] },
    axis: { format: '%', tickCount: 5 },
  };
  // Side by side, since most points are at 0 or 100% and would hide one another.
  const calculate = `datum.lease_rank + (datum.pause_rank - ${(pauses.length - 1) / 2}) * ${0.3 / pauses.length}`;
  const y = { ...rate, field: 'eviction_rate' };
  const evictions = {
    ...size,
    title: { text: 'Paused holders that lost the lock', fontSize: 12, frame: 'group' },
    transform: [{ calculate, as: 'dodged' }],
    encoding: { x: { ...x, field: 'dodged' }, color },
    layer: [
      { mark: { type: 'rule', opacity: 0.6 }, encoding: { y: { ...rate, field: 'ci_low' }, y2: { field: 'ci_high' } } },
      { mark: 'line', encoding: { y } },
      {
        mark: { type: 'point', filled: true, size: 60, opacity: 1 },
        encoding: { y, shape: { ...color, scale: { domain: pauses, range: SHAPES } } },
      },
    ],
  };
  return { hconcat: hasGaps ? [gaps, evictions] : [evictions], spacing: 24 };
}

function chartLock(trials: Group): Chart[] {
  const tradeoff = new Tradeoff();
  for (const trial of trials) tradeoff.add(trial, trial.measures);
  const rows = tradeoff.rows();
  if (!rows.some((row) => row.trials > 0)) return [];
  const { lock, place, procs } = trials[0];
  const leases = distinct(rows, 'lease_ms');
  const pauses = distinct(rows, 'pause_ms').sort((a, b) => a - b);
  const data = rows.map((row) => {
    const [ci_low, ci_high] =
      row.trials > 0 ? exactInterval(row.evicted_trials, row.trials).map((p) => round(p, 6)) : [];
    const ranks = { lease_rank: leases.indexOf(row.lease_ms), pause_rank: pauses.indexOf(row.pause_ms) };
    return { ...row, ci_low, ci_high, pause: formatDuration(row.pause_ms), ...ranks };
  });
  const longestMs = Math.max(...rows.map((row) => row.gap_max_ms ?? 0));
  const kills = trials.filter(
    ({ measures, lease_ms }) => measures === 'crash-failover' && rows.some((row) => row.lease_ms === lease_ms),
  );
  const sizes = groupBy(kills, 'lease_ms').map((group) => group.filter(({ gap_ms }) => gap_ms !== undefined).length);
  const wedged = kills.filter((trial) => trial.wedged).length;
  const subtitle = [
    `${procs} processes on ${place}.`,
    longestMs > 0 && `Gaps are the median (solid) and the longest (dashed) of ${describeRange(sizes)} trials a lease.`,
    wedged > 0 && `${wedged} of ${kills.length} kills wedged, and have no gap.`,
    `Pauses have ${describeRange(rows.map((row) => row.trials))} judged trials a point, with exact 95% intervals.`,
  ];
  const spec = drawPanels(leases.map(formatDuration), pauses.map(formatDuration), longestMs);
  const title = `The lease trade-off: ${lock}`;
  return [{ name: `tradeoff-${lock}-${place}`, title, subtitle: subtitle.filter(Boolean).join(' '), data, spec }];
}

export function chartTradeoffs({ trials }: Study): Chart[] {
  return groupBy(trials, 'lock', 'place', 'procs').flatMap(chartLock);
}
