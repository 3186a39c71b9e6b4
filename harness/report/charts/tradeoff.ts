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

function drawPanels(leases: readonly string[], pauses: readonly string[], hasGaps: boolean): Spec {
  const x = {
    field: 'lease',
    type: 'ordinal',
    title: 'lease',
    scale: { domain: leases },
    axis: { labelAngle: leases.length > 5 ? -45 : 0 },
  };
  const size = { width: hasGaps ? 270 : 600, height: 220 };
  const gap = { type: 'quantitative', title: 'ms', axis: { tickCount: 5 } };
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
  const xOffset = { field: 'pause', type: 'nominal', scale: { domain: pauses } };
  const y = { ...rate, field: 'eviction_rate' };
  const evictions = {
    ...size,
    title: { text: 'Paused holders that lost the lock', fontSize: 12, frame: 'group' },
    encoding: { x: { ...x, scale: { domain: leases, paddingInner: 0.5, paddingOuter: 0.25 } }, xOffset, color },
    layer: [
      { mark: { type: 'rule', opacity: 0.5 }, encoding: { y: { ...rate, field: 'ci_low' }, y2: { field: 'ci_high' } } },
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
  for (const trial of trials) tradeoff.add(trial);
  const rows = tradeoff.rows();
  if (!rows.some((row) => row.trials > 0)) return [];
  const { lock, place, procs } = trials[0];
  const data = rows.map((row) => {
    const [ci_low, ci_high] =
      row.trials > 0 ? exactInterval(row.evicted_trials, row.trials).map((p) => round(p, 6)) : [];
    return { ...row, ci_low, ci_high, lease: formatDuration(row.lease_ms), pause: formatDuration(row.pause_ms) };
  });
  const pauses = distinct(
    data.toSorted((a, b) => a.pause_ms - b.pause_ms),
    'pause',
  );
  const hasGaps = rows.some((row) => row.gap_p50_ms !== undefined);
  const kills = trials.filter(
    ({ experiment, lease_ms }) => experiment === 'kill' && rows.some((row) => row.lease_ms === lease_ms),
  );
  const sizes = groupBy(kills, 'lease_ms').map((group) => group.filter(({ gap_ms }) => gap_ms !== undefined).length);
  const wedged = kills.filter((trial) => trial.wedged).length;
  const subtitle = [
    `${procs} processes on ${place}.`,
    hasGaps && `Gaps are the median (solid) and the longest (dashed) of ${describeRange(sizes)} trials a lease.`,
    wedged > 0 && `${wedged} of ${kills.length} kills wedged, and have no gap.`,
    `Pauses have ${describeRange(rows.map((row) => row.trials))} judged trials a point, with exact 95% intervals.`,
  ];
  const spec = drawPanels(distinct(data, 'lease'), pauses, hasGaps);
  const title = `The lease trade-off for ${lock}`;
  return [{ name: `tradeoff-${lock}-${place}`, title, subtitle: subtitle.filter(Boolean).join(' '), data, spec }];
}

export function chartTradeoffs({ trials }: Study): Chart[] {
  return groupBy(trials, 'lock', 'place', 'procs').flatMap(chartLock);
}
